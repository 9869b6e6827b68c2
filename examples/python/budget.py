# Who in engineering is over their travel budget in Q3?
#
#   go run ./cmd/sluice run --demo examples/python/budget.py

team = await get_team_members("engineering")
levels = {person["level"] for person in team}

budgets = await asyncio.gather(*[get_budget_by_level(level) for level in levels])
expenses = await asyncio.gather(*[get_expenses(person["id"], "Q3") for person in team])

limits = {level: budget["travel_limit"] for level, budget in zip(levels, budgets)}
totals = [
    {"name": person["name"], "spent": round(sum(line["amount"] for line in lines), 2), "limit": limits[person["level"]]}
    for person, lines in zip(team, expenses)
]
[row for row in totals if row["spent"] > row["limit"]]
