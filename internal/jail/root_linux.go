package jail

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// bubblewrap started by root stays root on the host, whatever it looks like
// inside: it owns the system's files and no process limit binds it. So root
// starts it as nobody. But nobody cannot reach root's own folders, so the
// starting thread first gathers them in a mount namespace of its own.
const (
	nobody     = 65534
	stagingDir = "/dev/shm" // there on every system, and never shown to a sandbox
)

// source returns where bwrap finds the mount at index i.
func source(i int, m mount) string {
	if os.Geteuid() != 0 {
		return m.host
	}
	return stagingDir + "/" + strconv.Itoa(i)
}

// asRoot adds to an error what root may lack.
func asRoot(err error) error {
	if os.Geteuid() != 0 {
		return err
	}
	return fmt.Errorf("%w; to confine a cell, root needs CAP_SYS_ADMIN and CAP_SYS_PTRACE, which Docker withholds: run Sluice as an ordinary user (docker run --user)", err)
}

// dropRoot prepares the calling thread, for good, to start cmd as nobody.
func dropRoot(cmd *exec.Cmd, mounts []mount) error {
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return diagnose(asRoot(fmt.Errorf("creating a new namespace failed: %w", err)).Error())
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return asRoot(fmt.Errorf("detaching mounts: %w", err))
	}
	// bwrap itself may lie in one of root's folders too.
	mounts = append(mounts[:len(mounts):len(mounts)], mount{host: cmd.Path})
	cmd.Path = source(len(mounts)-1, mount{})
	return stage(mounts)
}

func stage(mounts []mount) error {
	// Every source is taken before the staging folder hides any.
	trees := make([]*os.File, len(mounts))
	for i, m := range mounts {
		tree, err := cloneTree(m)
		if err != nil {
			return fmt.Errorf("%s: %w", m.host, err)
		}
		defer tree.Close()
		trees[i] = tree
	}
	if err := unix.Mount("tmpfs", stagingDir, "tmpfs", 0, "mode=0755"); err != nil {
		return fmt.Errorf("mounting %s: %w", stagingDir, err)
	}
	for i, tree := range trees {
		if err := place(tree, source(i, mounts[i])); err != nil {
			return fmt.Errorf("%s: %w", mounts[i].host, err)
		}
	}
	return nil
}

func cloneTree(m mount) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, m.host, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil, err
	}
	tree := os.NewFile(uintptr(fd), m.host)
	if m.granted {
		if err := lend(fd, m.writable); err != nil {
			tree.Close()
			return nil, err
		}
	}
	return tree, nil
}

// lend has nobody stand in for the tree's owner, in this mount only. Where the
// file system cannot do that, the tree must be open to nobody as it is.
func lend(tree int, writable bool) error {
	var stat unix.Stat_t
	if err := unix.Fstat(tree, &stat); err != nil || stat.Uid == nobody {
		return err
	}
	needed := uint32(unix.S_IROTH)
	if writable {
		needed |= unix.S_IWOTH
	}
	if err := mapOwner(tree, int(stat.Uid), int(stat.Gid)); err != nil && stat.Mode&needed != needed {
		return fmt.Errorf("under root a cell runs as user %d, and this file system cannot map owners (%w); chown the path to that user, or run Sluice as an ordinary user", nobody, err)
	}
	return nil
}

func mapOwner(tree, uid, gid int) error {
	// A mapping is a user namespace, and only a process can make one.
	holder := exec.Command("/bin/sh", "-c", "read line")
	holder.Env = []string{}
	holder.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: nobody, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: nobody, Size: 1}},
	}
	input, err := holder.StdinPipe()
	if err == nil {
		err = holder.Start()
	}
	if err != nil {
		return err
	}
	defer func() { input.Close(); _ = holder.Wait() }()
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/user", holder.Process.Pid))
	if err != nil {
		return err
	}
	defer namespace.Close()
	return unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH,
		&unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(namespace.Fd())})
}

func place(tree *os.File, at string) error {
	info, err := tree.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = os.Mkdir(at, 0o755)
	default:
		err = unix.Mknod(at, unix.S_IFREG, 0) // not opened: a fork elsewhere would hold it busy
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(int(tree.Fd()), "", unix.AT_FDCWD, at, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
