package demo

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"time"
)

// Expense is one line of an expense report.
type Expense struct {
	ID            string  `json:"id"`
	EmployeeID    string  `json:"employee_id"`
	Date          string  `json:"date"`
	Category      string  `json:"category"`
	Description   string  `json:"description"`
	Merchant      string  `json:"merchant"`
	City          string  `json:"city"`
	Amount        float64 `json:"amount"`
	Currency      string  `json:"currency"`
	PaymentMethod string  `json:"payment_method"`
	ProjectCode   string  `json:"project_code"`
	CostCenter    string  `json:"cost_center"`
	ApprovedBy    string  `json:"approved_by"`
	ReceiptURL    string  `json:"receipt_url"`
	SubmittedAt   string  `json:"submitted_at"`
}

type purchase struct {
	category, what   string
	minUSD, rangeUSD int
	merchants        []string
}

var (
	purchases = []purchase{
		{"airfare", "Flight", 180, 620, []string{"Northwind Air", "Bluejay Airlines", "Meridian Airways"}},
		{"lodging", "Hotel stay", 120, 380, []string{"Harbor Inn", "The Linden", "Station Suites"}},
		{"meals", "Dinner", 18, 110, []string{"Copper Pot", "Little Fig", "Noodle Yard"}},
		{"meals", "Lunch", 9, 35, []string{"Corner Deli", "Green Bowl"}},
		{"ground", "Taxi", 12, 70, []string{"City Cabs", "Swift Ride"}},
		{"ground", "Train ticket", 25, 160, []string{"Intercity Rail", "Coast Line"}},
	}
	occasions = []string{"customer visit", "team offsite", "conference", "vendor review", "recruiting event"}
	cities    = []string{"Austin", "Berlin", "Chicago", "Lisbon", "London", "Seattle", "Singapore", "Toronto"}
	payments  = []string{"corporate_card", "corporate_card", "personal_card"}
	approvers = []string{"m.ortega", "l.brandt", "s.achebe"}
)

// ledger invents 20 to 50 lines in date order. It reads PCG directly, whose
// sequence is the same in every Go release.
func ledger(employee string, quarter int) []Expense {
	source := rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(employee))), uint64(quarter))
	below := func(n int) int { return int(source.Uint64()>>33) % n }
	pick := func(from []string) string { return from[below(len(from))] }

	firstDay := time.Date(2025, time.Month(quarter*3-2), 1, 9, 0, 0, 0, time.UTC)
	lines := make([]Expense, 20+below(31))
	for i := range lines {
		bought := purchases[below(len(purchases))]
		day := firstDay.AddDate(0, 0, i*89/len(lines))
		id := fmt.Sprintf("EXP-%s-Q%d-%03d", employee, quarter, i+1)
		lines[i] = Expense{
			ID:            id,
			EmployeeID:    employee,
			Date:          day.Format(time.DateOnly),
			Category:      bought.category,
			Description:   bought.what + " for " + pick(occasions),
			Merchant:      pick(bought.merchants),
			City:          pick(cities),
			Amount:        float64(bought.minUSD*100+below(bought.rangeUSD*100)) / 100,
			Currency:      "USD",
			PaymentMethod: pick(payments),
			ProjectCode:   fmt.Sprintf("PRJ-%d", 1000+below(40)),
			CostCenter:    fmt.Sprintf("CC-%s-%d", employee[:3], 10+below(4)),
			ApprovedBy:    pick(approvers),
			ReceiptURL:    "https://receipts.example.com/" + id + ".pdf",
			SubmittedAt:   day.Add(time.Duration(600+below(7200)) * time.Minute).Format(time.RFC3339),
		}
	}
	return lines
}
