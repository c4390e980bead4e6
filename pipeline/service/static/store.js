// Keeps files, reviews and suggestions in the browser's IndexedDB, so that they outlast a restart.

// Each key is a list that starts with a job's id. The last two add a row.
const STORES = ["summaries", "sources", "reviews", "suggestions"];

const result = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

const keysOf = (id) => IDBKeyRange.bound([id], [id, Infinity]);

let opening;

async function transact(mode, action) {
  opening ??= result(Object.assign(indexedDB.open("meshline", 1), {
    onupgradeneeded: ({ target }) => STORES.forEach((name) => target.result.createObjectStore(name)),
  }));
  const transaction = (await opening).transaction(STORES, mode);
  const ended = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const stores = Object.fromEntries(STORES.map((name) => [name, transaction.objectStore(name)]));
  return (await Promise.all([action(stores), ended]))[0];
}

const remove = (stores, id) => STORES.forEach((name) => stores[name].delete(keysOf(id)));

/** Newest first. A browser that allows no storage has none. */
export const summaries = () => transact("readonly", (stores) => result(stores.summaries.getAll()))
  .then((all) => all.sort((one, other) => other.time - one.time), () => []);

/** All that is kept of one job. */
export const load = (id) => transact("readonly", async (stores) => {
  const parts = STORES.slice(1).map((name) => result(stores[name].getAll(keysOf(id))));
  const [[source], reviews, suggestions] = await Promise.all(parts);
  return { source, reviews, suggestions };
}).catch(() => ({ reviews: [], suggestions: [] }));

/** Keeps files that were just opened, in place of earlier ones in which nothing was reviewed. */
export const saveSource = (summary, source) => transact("readwrite", async (stores) => {
  for (const { id, changed } of await result(stores.summaries.getAll())) {
    if (!changed && id !== summary.id) remove(stores, id);
  }
  stores.summaries.put(summary, [summary.id]);
  stores.sources.put(source, [summary.id]);
});

export const saveReview = (summary, source, review) => transact("readwrite", async (stores) => {
  stores.reviews.put(review, [summary.id, review.row]);
  stores.summaries.put(summary, [summary.id]);
  if (!await result(stores.sources.getKey([summary.id]))) stores.sources.put(source, [summary.id]);
});

export const saveSuggestions = (id, batch) => transact("readwrite", async (stores) => {
  if (await result(stores.sources.getKey([id]))) stores.suggestions.put(batch, [id, batch.start]);
});

export const forget = (id) => transact("readwrite", (stores) => remove(stores, id));
