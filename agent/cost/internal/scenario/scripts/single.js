await tools.get_budget_by_level({ level: "staff" });
