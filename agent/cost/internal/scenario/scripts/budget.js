const team = await tools.get_team_members({ department: "engineering" });
const levels = [...new Set(team.map(p => p.level))];
const [budgets, expenses] = await Promise.all([
  Promise.all(levels.map(level => tools.get_budget_by_level({ level }))),
  Promise.all(team.map(p => tools.get_expenses({ employee_id: p.id, quarter: "Q3" }))),
]);
team.map((p, i) => ({
  name: p.name,
  spent: +expenses[i].reduce((sum, e) => sum + e.amount, 0).toFixed(2),
  limit: budgets[levels.indexOf(p.level)].travel_limit,
})).filter(p => p.spent > p.limit);
