package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/sluice/sluice/bridge"
)

// asker shows a prompt and returns the line that the person types.
type asker func(ctx context.Context, prompt string) (string, error)

// approver asks the person about each call, showing all of its arguments. No
// answer is taken for granted: the end of the input leaves the call waiting.
func (c *console) approver(ask asker) bridge.Approver {
	return func(ctx context.Context, call bridge.Call) (bridge.Decision, error) {
		c.setAsking(true)
		defer c.setAsking(false)
		fmt.Fprintln(c, describeCall(call))
		for {
			answer, err := ask(ctx, "Send this call? [y]es, [n]o, [l]ater: ")
			if errors.Is(err, io.EOF) {
				fmt.Fprintln(c)
				return bridge.Ask, nil
			} else if err != nil {
				return bridge.Deny, err
			}
			switch strings.ToLower(strings.TrimSpace(answer)) {
			case "y", "yes":
				return bridge.Allow, nil
			case "n", "no":
				return bridge.Deny, nil
			case "l", "later":
				return bridge.Ask, nil
			}
		}
	}
}

func describeCall(call bridge.Call) string {
	return oneLine(fmt.Sprintf("%s(%s)", call.Tool, call.Args))
}

// readAnswers asks on standard error and reads standard input, which it keeps from the first question on.
func readAnswers() asker {
	lines := sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go func() {
			defer close(lines)
			for scanner := bufio.NewScanner(os.Stdin); scanner.Scan(); {
				lines <- scanner.Text()
			}
		}()
		return lines
	})
	return func(ctx context.Context, prompt string) (string, error) {
		fmt.Fprint(os.Stderr, prompt)
		select {
		case line, ok := <-lines():
			if !ok {
				return "", io.EOF
			}
			return line, nil
		case <-ctx.Done():
			fmt.Fprintln(os.Stderr)
			return "", ctx.Err()
		}
	}
}
