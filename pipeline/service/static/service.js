// Calls to the service. A failure is thrown as an Error whose message is fit to show.

/** The page has a form in place of the query parameter that the service's messages name. */
export const forPage = (message) => message.replace(/\?column=\w+=NAME( or \?column=\w+=NAME)?/g, "the choice of columns");

async function call(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("The service does not answer. Check that meshline serve is running, and try again.");
  }
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new Error(forPage(problem.detail ?? `The service answered with status ${response.status}.`));
  }
  return response;
}

export const getJson = async (path) => (await call(path)).json();

export const searchMesh = async (q, limit) => (await getJson(`api/mesh?${new URLSearchParams({ q, limit })}`)).matches;

export async function postJson(path, content) {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method: "POST", headers, body: JSON.stringify(content) })).json();
}

/** `parts` gives the files to send under each name, and `query` is a list of names and values. */
export function postFiles(path, query, parts, signal) {
  const body = new FormData();
  for (const [name, files] of Object.entries(parts)) for (const file of files) body.append(name, file);
  return call(`${path}?${new URLSearchParams(query)}`, { method: "POST", body, signal });
}
