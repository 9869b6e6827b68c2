// Package demo holds the sample tools of --demo: an invented company's people,
// budgets and travel expenses. The same call always gives the same answer.
package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/tools"
)

// Tools returns get_team_members, get_budget_by_level and get_expenses.
func Tools() []tools.Tool {
	list := []tools.Tool{
		tools.Func("get_team_members", "List the people of a department.", teamMembers),
		tools.Func("get_budget_by_level", "Get the quarterly budget of one person at a level, in USD.", budgetByLevel),
		tools.Func("get_expenses", "List an employee's travel expenses for a quarter, in USD.", expenses),
	}
	for i := range list {
		list[i].Annotations = tools.Annotations{ReadOnly: true, Idempotent: true, NonDestructive: true, ClosedWorld: true}
	}
	return list
}

type teamQuery struct {
	Department string `json:"department" jsonschema_description:"engineering, sales or design"`
}

type budgetQuery struct {
	Level string `json:"level"`
}

type expensesQuery struct {
	EmployeeID string `json:"employee_id"`
	Quarter    string `json:"quarter" jsonschema:"enum=Q1,enum=Q2,enum=Q3,enum=Q4"`
}

// Member is a person in a department.
type Member struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Level string `json:"level"`
}

// Budget is what one person may spend in a quarter.
type Budget struct {
	Level       string `json:"level"`
	TravelLimit int    `json:"travel_limit"`
	Currency    string `json:"currency"`
}

var budgets = []Budget{
	{"junior", 6000, "USD"},
	{"mid", 7000, "USD"},
	{"senior", 8000, "USD"},
	{"staff", 9500, "USD"},
	{"principal", 12000, "USD"},
}

var departments = map[string][]Member{
	"engineering": roster("ENG",
		"Amara Okafor", "Bjorn Lindqvist", "Chen Wei", "Dalia Haddad", "Emeka Nwosu",
		"Freya Dalgaard", "Gustavo Pires", "Hana Kobayashi", "Ilya Sorokin", "Jamila Farouk",
		"Kiran Rao", "Lucia Ferrante", "Mateo Quiroga", "Noor Siddiqui", "Oskar Nowak",
		"Priya Menon", "Quentin Marchal", "Rosa Villanueva", "Soo-ah Baek", "Tomas Havel"),
	"sales": roster("SAL",
		"Una Gallagher", "Viktor Almasy", "Wanjiru Kamau", "Ximena Rojas",
		"Yusuf Demir", "Zofia Krol", "Aaron Feld", "Beatriz Nunes"),
	"design": roster("DES", "Caleb Stroud", "Dana Petrescu", "Eero Salmi", "Fatou Diallo", "Goran Ilic"),
}

func roster(prefix string, names ...string) []Member {
	members := make([]Member, len(names))
	for i, name := range names {
		members[i] = Member{ID: fmt.Sprintf("%s%03d", prefix, i+1), Name: name, Level: budgets[i*3%len(budgets)].Level}
	}
	return members
}

func teamMembers(_ context.Context, in teamQuery) ([]Member, error) {
	members, ok := departments[strings.ToLower(in.Department)]
	if !ok {
		return nil, fmt.Errorf("no department %q; there are engineering, sales and design", in.Department)
	}
	return members, nil
}

func budgetByLevel(_ context.Context, in budgetQuery) (Budget, error) {
	for _, budget := range budgets {
		if strings.EqualFold(budget.Level, in.Level) {
			return budget, nil
		}
	}
	return Budget{}, fmt.Errorf("no level %q; there are junior, mid, senior, staff and principal", in.Level)
}

func expenses(_ context.Context, in expensesQuery) ([]Expense, error) {
	quarter := slices.Index([]string{"Q1", "Q2", "Q3", "Q4"}, in.Quarter)
	if quarter < 0 {
		return nil, fmt.Errorf("no quarter %q; there are Q1 to Q4", in.Quarter)
	}
	for _, members := range departments {
		if slices.ContainsFunc(members, func(m Member) bool { return m.ID == in.EmployeeID }) {
			return ledger(in.EmployeeID, quarter+1), nil
		}
	}
	return nil, fmt.Errorf("no employee %q; ids come from get_team_members", in.EmployeeID)
}
