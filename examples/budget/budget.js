// Who in engineering is over their travel budget in Q3?
//
//   go run ./cmd/sluice run --demo examples/budget/budget.js

const team = await tools.get_team_members({ department: "engineering" });
const levels = [...new Set(team.map((person) => person.level))];

const [budgets, expenses] = await Promise.all([
  Promise.all(levels.map((level) => tools.get_budget_by_level({ level }))),
  Promise.all(team.map(({ id }) => tools.get_expenses({ employee_id: id, quarter: "Q3" }))),
]);

team
  .map(({ name, level }, i) => ({
    name,
    spent: Math.round(expenses[i].reduce((sum, line) => sum + line.amount, 0) * 100) / 100,
    limit: budgets[levels.indexOf(level)].travel_limit,
  }))
  .filter(({ spent, limit }) => spent > limit);
