package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sluice/sluice/tools"
)

// services lists each source's kinds of record. Each kind has five tools.
var services = [][2]string{
	{"support", "ticket comment macro queue survey article section trigger satisfaction escalation shift skill tag view brand channel transcript callback draft badge"},
	{"crm", "account contact lead deal pipeline stage quote territory campaign activity note meeting forecast competitor partner referral segment goal playbook sequence"},
	{"billing", "subscription invoice payment refund coupon plan price credit dispute payout mandate tax receipt balance transfer charge discount meter statement wallet"},
	{"code", "repository branch commit release review label milestone workflow runner artifact secret webhook deployment environment package advisory gist fork check ruleset"},
	{"people", "employee team position candidate interview offer leave timesheet benefit payslip appraisal course certificate office contract bonus holiday visa grade reference"},
	{"stock", "product variant warehouse bin supplier purchase shipment carrier parcel return batch pallet count reservation bundle category barcode route dock manifest"},
	{"cloud", "server volume image network subnet firewall balancer bucket database backup cluster node function domain record key role quota region alarm"},
	{"docs", "page space folder template attachment link bookmark revision mention reaction board card column form response slide sheet chart export share"},
	{"chat", "message thread room member invite emoji reminder poll pin status call recording bot command digest guest group topic file announcement"},
	{"watch", "monitor incident dashboard metric log trace span probe schedule rotation silence objective postmortem runbook service dependency event notifier report budget"},
	{"legal", "agreement clause signature envelope policy consent audit control risk vendor assessment evidence finding exception hold matter filing trademark license obligation"},
}

// records are the only ones that exist.
var records = map[string]map[string]any{
	"support.ticket T-1042":      {"id": "T-1042", "subject": "Export fails", "status": "open", "account_id": "A-77"},
	"crm.account A-77":           {"id": "A-77", "name": "Rowan Freight", "owner": "Greta", "subscription_id": "S-310"},
	"billing.subscription S-310": {"id": "S-310", "plan": "enterprise", "seats": 240, "renews": "2026-03-01"},
}

// largeCatalog is three calls among 1,100 tools, each with a one-line description and one or two parameters.
func largeCatalog() Scenario {
	var list []tools.Tool
	for _, service := range services {
		for kind := range strings.FieldsSeq(service[1]) {
			list = append(list, recordTools(service[0], kind)...)
		}
	}
	account := records[fmt.Sprint("crm.account ", records["support.ticket T-1042"]["account_id"])]
	return Scenario{
		Name:    "Three calls among 1,100 tools",
		Prompt:  "Show the account behind ticket T-1042, and its subscription.",
		Tools:   list,
		Scripts: []string{script("catalog-search"), script("catalog-describe"), script("catalog")},
		Answer:  map[string]any{"account": account, "subscription": records[fmt.Sprint("billing.subscription ", account["subscription_id"])]},
	}
}

func recordTools(source, kind string) (list []tools.Tool) {
	const id, fields = `"id":{"type":"string"}`, `"fields":{"type":"object"}`
	for _, t := range []struct{ verb, description, properties, required string }{
		{"get", "Get one %s by its id.", id, `"id"`},
		{"find", "Find each %s that matches a query.", `"query":{"type":"string"},"limit":{"type":"integer"}`, `"query"`},
		{"create", "Create one %s.", fields, `"fields"`},
		{"update", "Change the fields of one %s.", id + "," + fields, `"id","fields"`},
		{"delete", "Delete one %s.", id, `"id"`},
	} {
		list = append(list, tools.Tool{
			Source: source, Name: t.verb + "_" + kind, Description: fmt.Sprintf(t.description, kind),
			InputSchema: json.RawMessage(`{"type":"object","properties":{` + t.properties + `},"required":[` + t.required + `]}`),
			Handler: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
				var in struct{ ID string }
				if err := json.Unmarshal(args, &in); err != nil {
					return nil, err
				}
				if record, ok := records[source+"."+kind+" "+in.ID]; ok && t.verb == "get" {
					return json.Marshal(record)
				}
				return nil, fmt.Errorf("the scenario has no answer for %s", args)
			},
		})
	}
	// Without this, a script could not follow a record's ids until it had seen the record.
	list[0].OutputSchema = outputSchemas[source+"."+kind]
	return list
}

var outputSchemas = map[string]json.RawMessage{
	"support.ticket": json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"},"subject":{"type":"string"},"status":{"type":"string"},"account_id":{"type":"string"}}}`),
	"crm.account":    json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"},"name":{"type":"string"},"owner":{"type":"string"},"subscription_id":{"type":"string"}}}`),
}
