package jail

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/proxy"
)

// instance is a sandbox with the host's services for it. Python's can serve many cells.
type instance struct {
	box
	mounts []mount
	proxy  proxy.Server
	output outlet

	// Frames from and to the Python kernel; nil for another program.
	incoming chan received
	outgoing chan []byte

	returned  map[string]stamp // the working directory as it was last collected
	collected time.Time

	ctx                  context.Context // ends with close
	cancel               context.CancelFunc
	services             sync.WaitGroup
	proxyStarted, closed sync.Once
}

type received struct {
	frame request
	err   error
}

// outlet sends output to the cell that is running, if one is.
type outlet struct {
	mu sync.Mutex
	to io.Writer
}

func (o *outlet) redirect(to io.Writer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.to = to
}

func (o *outlet) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.to == nil {
		return len(p), nil
	}
	return o.to.Write(p)
}

func (j *Jail) policy(rules proxy.Rules) *proxy.Policy {
	return &proxy.Policy{Rules: rules, Resolve: j.cfg.Resolve, Dial: j.cfg.Dial}
}

func (j *Jail) start(ctx context.Context, s spec, output io.Writer) (*instance, error) {
	in := &instance{mounts: s.mounts, output: outlet{to: output}}
	s.output = &in.output
	var err error
	if s.mounts, err = settleMounts(s.mounts); err != nil {
		return nil, err
	}
	if in.box, err = j.backend.start(ctx, s); err != nil {
		return nil, err
	}
	in.ctx, in.cancel = context.WithCancel(context.Background())
	if s.network == viaKernel {
		in.incoming, in.outgoing = make(chan received), make(chan []byte)
		in.services.Go(in.readFrames)
		in.services.Go(in.writeFrames)
	}
	return in, nil
}

// serveProxy must first run once a policy is in force; until then connections wait.
func (in *instance) serveProxy() {
	if listener, err := in.listener(); err == nil {
		in.proxy.Serve(in.ctx, listener)
	}
}

func (in *instance) readFrames() {
	defer close(in.incoming)
	for r := bufio.NewReaderSize(in.control(), 64<<10); ; {
		frame, err := readFrame(r)
		select {
		case in.incoming <- received{frame, err}:
		case <-in.ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (in *instance) writeFrames() {
	for {
		select {
		case frame := <-in.outgoing:
			_, _ = in.control().Write(frame) // a broken connection shows as the kernel's end
		case <-in.ctx.Done():
			return
		}
	}
}

func (in *instance) alive() bool {
	select {
	case <-in.done():
		return false
	default:
		return true
	}
}

func (in *instance) close() {
	in.closed.Do(func() {
		in.cancel()
		in.box.close()
		in.services.Wait()
		in.output.redirect(nil)
	})
}
