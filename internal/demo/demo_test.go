package demo

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestAFewEngineersAreOverBudgetInQ3(t *testing.T) {
	team, err := teamMembers(t.Context(), teamQuery{"engineering"})
	if err != nil || len(team) != 20 {
		t.Fatalf("%d people, %v", len(team), err)
	}
	var over []string
	for _, member := range team {
		budget, err := budgetByLevel(t.Context(), budgetQuery{member.Level})
		if err != nil {
			t.Fatal(err)
		}
		lines, err := expenses(t.Context(), expensesQuery{member.ID, "Q3"})
		if err != nil || len(lines) < 20 || len(lines) > 50 {
			t.Fatalf("%s: %d lines, %v", member.ID, len(lines), err)
		}
		spent := 0.0
		for _, line := range lines {
			spent += line.Amount
			if line.Date < "2025-07-01" || line.Date > "2025-09-30" {
				t.Errorf("%s is dated %s, outside Q3", line.ID, line.Date)
			}
		}
		if spent > float64(budget.TravelLimit) {
			over = append(over, member.Name)
		}
	}
	if want := []string{"Chen Wei", "Lucia Ferrante", "Tomas Havel"}; !slices.Equal(over, want) {
		t.Errorf("over budget: %q, want %q", over, want)
	}
}

func TestLedgerIsRepeatable(t *testing.T) {
	if first := ledger("ENG001", 3); !reflect.DeepEqual(first, ledger("ENG001", 3)) || reflect.DeepEqual(first, ledger("ENG001", 2)) {
		t.Error("a ledger must depend on its employee and quarter, and on nothing else")
	}
}

func TestUnknownInputIsNamed(t *testing.T) {
	_, department := teamMembers(t.Context(), teamQuery{"nope"})
	_, level := budgetByLevel(t.Context(), budgetQuery{"nope"})
	_, employee := expenses(t.Context(), expensesQuery{"nope", "Q3"})
	_, quarter := expenses(t.Context(), expensesQuery{"ENG001", "nope"})
	for _, err := range []error{department, level, employee, quarter} {
		if err == nil || !strings.Contains(err.Error(), `"nope"`) {
			t.Errorf("got %v", err)
		}
	}
}
