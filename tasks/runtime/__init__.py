"""The process that runs a stage: its cores, memory, threads and progress lines."""
