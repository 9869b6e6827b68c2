// Every runtime is given the body of each function, as a model would write it.

export async function calls() {
  let sum = 0;
  for (let n = 0; n < 1000; n++) sum += (await tools.echo({ n })).n;
  return sum;
}

export async function fanout() {
  const answers = await Promise.all(Array.from({ length: 100 }, (_, n) => tools.nap({ n })));
  return answers.length;
}

export async function budget() {
  const team = await tools.team({});
  const levels = [...new Set(team.map((member) => member.level))];
  const budgets = Object.fromEntries(await Promise.all(levels.map(async (level) => [level, await tools.budget({ level })])));
  const expenses = await Promise.all(team.map((member) => tools.expenses({ id: member.id })));
  return team
    .filter((member, i) => expenses[i].reduce((sum, line) => sum + line.amount, 0) > budgets[member.level].limit)
    .map((member) => member.name);
}

export async function bigfilter() {
  const open = (await tools.customers({})).filter((row) => row.status === "open");
  const total = open.reduce((sum, row) => sum + row.amount, 0);
  return [total, open.sort((a, b) => b.amount - a.amount).slice(0, 5).map((row) => row.id)];
}

export async function compute() {
  let seed = 1;
  const numbers = [];
  for (let i = 0; i < 100000; i++) numbers.push((seed = (seed * 48271) % 2147483647));
  const items = numbers.map((v) => ({ k: "g" + (v % 100), v }));
  numbers.sort((a, b) => a - b);
  /** @type {Record<string, object[]>} */
  const groups = {};
  for (const item of items) (groups[item.k] ??= []).push(item);
  return [numbers[50000], Object.keys(groups).length, groups.g7.length];
}

// The clock starts at the pause, where the state is saved and restored.
export async function snapshot() {
  const data = await tools.customers({});
  const next = (() => {
    let count = 41;
    return () => ++count;
  })();
  await tools.pause({});
  return [data.length, next()];
}
