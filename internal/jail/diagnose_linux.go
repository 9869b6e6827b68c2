package jail

import (
	"errors"
	"strings"
)

// fixes match what bubblewrap prints when it cannot start. The first match wins.
var fixes = []struct {
	signs []string
	fix   string
}{
	{
		[]string{"RTM_NEWADDR", "setting up uid map"},
		"AppArmor keeps bubblewrap from using user namespaces (Ubuntu 24.04 and later). Put " +
			"`profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }` in /etc/apparmor.d/bwrap, after a line " +
			"`abi <abi/4.0>,`, and run `sudo apparmor_parser -r /etc/apparmor.d/bwrap`",
	},
	{
		[]string{"new namespace", "mount proc", "make / slave", "pivot_root"},
		"This system refuses new namespaces. In Docker, run with `--security-opt seccomp=unconfined " +
			"--security-opt apparmor=unconfined --security-opt systempaths=unconfined`; elsewhere, check the " +
			"sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone",
	},
	{[]string{"Unknown option"}, "This bubblewrap is too old: install 0.8 or later"},
	{[]string{"execvp bash"}, "The sandbox needs bash in /usr/bin or /bin: install it"},
}

// diagnose adds the fix, where one is known, to what a failed start printed.
func diagnose(said string) error {
	for _, known := range fixes {
		for _, sign := range known.signs {
			if strings.Contains(said, sign) {
				return errors.New(said + "\n" + known.fix)
			}
		}
	}
	return errors.New(said)
}
