package bridge_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/tools"
)

func catalog(names ...string) *tools.Catalog {
	var list []tools.Tool
	for _, name := range names {
		tool := tools.Func(name, "", func(context.Context, struct{}) (bool, error) { return true, nil })
		tool.Source = "my-crm"
		list = append(list, tool)
	}
	all, err := tools.NewCatalog(list...)
	if err != nil {
		log.Fatal(err)
	}
	return all
}

func ExamplePolicy_Unmatched() {
	policy := bridge.Policy{Allow: []string{"my_crm.*"}, Ask: []string{"myCrm.sendMail"}, Deny: []string{"my-crm.delte_*"}}
	fmt.Println(policy.Unmatched(catalog("send_mail", "delete_user")))
	// Output: [my-crm.delte_*]
}

func TestAmbiguousSpellingsFailClosed(t *testing.T) {
	all := catalog("user.get", "user_get", "a/b")
	for _, c := range []struct {
		policy bridge.Policy
		want   string
	}{
		{bridge.Policy{Allow: []string{"my_crm.user_get"}}, "[user_get]"},
		{bridge.Policy{Allow: []string{"my-crm.userGet"}}, "[]"},
		{bridge.Policy{Deny: []string{"my-crm.userGet"}}, "[a/b]"},
		{bridge.Policy{Deny: []string{"my-crm.user_get"}}, "[user.get a/b]"},
		{bridge.Policy{Allow: []string{"*"}, Deny: []string{"*.user?get"}}, "[a/b]"},
	} {
		var got []string
		for _, name := range []string{"user.get", "user_get", "a/b"} {
			if tool, _ := all.Lookup("my-crm." + name); gate.Permits(c.policy, tool, all) {
				got = append(got, name)
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%+v permits %v, want %s", c.policy, got, c.want)
		}
	}
}
