const first = await tools.list_documents({ page: 1 });
const rest = await Promise.all(Array.from({ length: first.pages - 1 }, (_, i) => tools.list_documents({ page: i + 2 })));
const weights = Object.entries({ breach: 5, outage: 3, refund: 2 });
[first, ...rest].flatMap(page => page.documents)
  .map(({ id, text }) => ({ id, score: weights.reduce((sum, [word, weight]) => sum + weight * (text.split(word).length - 1), 0) }))
  .sort((a, b) => b.score - a.score)
  .slice(0, 10);
