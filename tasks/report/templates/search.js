// A text's words in order of spelling, without case or accents, each between two spaces.
function folded(text) {
  const words = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu);
  return ` ${(words ?? []).sort().join(" ")} `;
}

// For columns of ids, names and entry terms, a function from a query to the rows that match it.
// Each has a rank, lowest for the best, and the entry term that matched, if it was one.
function searchIn({ ui, name, terms }) {
  let index;
  return (query) => {
    index ??= ui.map((id, row) => [id, name[row], ...terms[row]].map(folded));
    const wanted = folded(query);
    const words = wanted.trim().split(" ");
    const [whole, starts] = [words.map((word) => ` ${word} `), words.map((word) => ` ${word}`)];
    const closeness = (text) => {
      if (!words.every((word) => text.includes(word))) return Infinity;
      if (text === wanted) return 0;
      if (whole.every((word) => text.includes(word))) return 1;
      return starts.every((word) => text.includes(word)) ? 2 : 3;
    };
    const found = new Map();
    index.forEach((texts, row) => texts.forEach((text, place) => {
      const isTerm = place > 1;
      const rank = 2 * closeness(text) + isTerm;
      if (rank < (found.get(row)?.rank ?? Infinity)) found.set(row, { rank, term: terms[row][place - 2] });
    }));
    return found;
  };
}
