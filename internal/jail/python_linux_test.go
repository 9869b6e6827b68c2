package jail

import (
	"context"
	"strings"
	"testing"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
)

func TestPythonValues(t *testing.T) {
	t.Parallel()
	s := newSession(t, sandbox.Config{})
	for _, c := range [][2]string{
		{"", ""},
		{"import gc; gc.isenabled()", "true"},
		{"x = 1", ""},
		{"return 3", "3"},
		{"_ + 1", "4"},
		{"```python\n'é<'\n```", `"é<"`},
		{"json.dumps([1])", `"[1]"`},
		{"2**70", "1180591620717411303424"},
		{`'\ud800'`, `"\ud800"`},
		{"[float('nan'), -float('inf'), {3}, b'x', {'k': 1}.keys()]", `["NaN","-Infinity",[3],"b'x'",["k"]]`},
		{"a = []; a.append(a); a", `["[Circular]"]`},
		{"{(1, 2): 3}", `[[[1,2],3]]`},
		{"[{1: 'a', '1': 'b'}, {None: 1, 'null': 2}, {2: 'a', 'b': 1, None: 0}]", `[[[1,"a"],["1","b"]],[[null,1],["null",2]],{"2":"a","b":1,"null":0}]`},
		{"def main(): return 5\nif __name__ == '__main__':\n    x = 2\n    main() + x", "7"},
		{"if __name__ != '__main__': 1\nif __name__ == 'other': 2", ""},
		{"import inspect\ndef f(): pass\ninspect.getsource(f)", `"def f(): pass\n"`},
		{"open('/sandbox/mine.py', 'w').write('N = 8')\nimport mine; mine.N", "8"},
		{"import datetime, decimal\n[datetime.date(2024, 1, 2), decimal.Decimal('0.10')]", `["2024-01-02","0.10"]`},
		{"import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: int\nP(1)", `{"x":1}`},
		{"import sys; sys.exit(0)", ""},
		{"import multiprocessing\ndef sq(n): return n * n\nwith multiprocessing.Pool(2) as p: r = p.map(sq, [2, 3])\nr", "[4,9]"},

		{"await tools.fx.echo(n=1)", `{"n":1}`},
		{"tools.fx.echo(n=2)", `{"n":2}`},
		{"await tools['fx']['echo']({'a-b': 1}, self=2)", `{"a-b":1,"self":2}`},
		{"await tools.fx.echo(n=2**70, s={1})", `{"n":1180591620717411303424,"s":[1]}`},
		{"await tools.fx.pretty()", `{"a":"x\ny"}`},
		{"await get_range(9, 2)", `{"to":9,"from":2}`},
		{"await getRange(9, from_=2)", `{"to":9,"from":2}`},
		{"len((await tools.fx.echo(s='x' * 3_000_000))['s'])", "3000000"},
		{"sum(await asyncio.gather(*[tools.fx.meet() for _ in range(5)]))", "5"},
		{"tasks = [asyncio.create_task(tools.fx.echo(n=n)) for n in (1, 2)]\nawait asyncio.gather(*tasks)", `[{"n":1},{"n":2}]`},
		{"await tools.fx.echo(); decimal.setcontext(decimal.Context(prec=3))\ndecimal.Decimal(1) / 3", `"0.333"`},
		{"decimal.Decimal(2) / 3", `"0.667"`},
		{"async def main(): return await tools.fx.echo(n=3)\nasyncio.run(main())", `{"n":3}`},
		{"[await main(), asyncio.run(main()), await main()]", `[{"n":3},{"n":3},{"n":3}]`},
		{"asyncio.run(main()); asyncio.get_event_loop().run_until_complete(main())", `{"n":3}`},
		{"await asyncio.to_thread(lambda: asyncio.run(main()))", `{"n":3}`},
		{"late = []\nasync def f(): late.append(await main())\ntask = asyncio.create_task(f()) if await main() else 0", ""},
		{"late", `[{"n":3}]`},
		{"try: await tools.fx.fail()\nexcept ToolError as e: r = [e.tool, e.status]\nr", `["fx.fail",404]`},
		{"import traceback\ntry: await tools.fx.fail()\nexcept ToolError: r = traceback.format_exc()\n" +
			"['await tools.fx.fail()' in r, 'sluice_' in r and sys.version_info >= (3, 11)]", "[true,false]"},
		{"search_tools('arguments')[0]['name']", `"fx.echo"`},
		{"'def get_range' in await describe_tool('get_range')", "true"},
		{"[dir(tools), 'echo' in dir(tools.fx)]", `[["fx","get_range"],true]`},
		{"import subprocess\nsubprocess.check_output(['tool', 'fx.echo', '{\"n\":5}'], text=True)", `"{\"n\":5}\n"`},
	} {
		t.Run(c[0], func(t *testing.T) { python(t, s, c[0]).value(c[1]) })
	}
}

func TestPythonFailures(t *testing.T) {
	t.Parallel()
	s := newSession(t, sandbox.Config{})
	for _, c := range []struct {
		code, kind, text string
		line             int
	}{
		{"x = 1\ny = (", "syntax", "SyntaxError", 2},
		{"```\nx = {}\nx['k']\n```", "exception", "KeyError: 'k'", 3},
		{"def parse():\n    json.loads('{')\nparse()", "exception", "line 2, in parse: json.loads('{')", 2},
		{"parse()", "exception", "line 2 of an earlier cell", 1},
		{"\nawait tools.fx.fail()", "tool", "no such row", 2},
		{"await tools.fx.ecoh()", "tool", "fx.echo", 1},
		{"await get_rnage(1)", "exception", "did you mean tools.get_range", 1},
		{"await echo()", "exception", "did you mean tools.fx.echo", 1},
		{"await fx.echo()", "exception", "did you mean tools.fx?", 1},
		{"await get_range('x')", "tool", "to", 1},
		{"await get_range(1, 2, 3)", "tool", "too many arguments", 1},
		{"await get_range(1, to=2)", "tool", "given twice", 1},
		{"await tools.fx.echo(x=object())", "exception", "cannot be passed", 1},
		{"await tools.fx.echo(x=float('nan'))", "exception", "cannot be passed", 1},
		{"\nawait tools.fx.huge()", "tool", "Python cannot read", 2},
		{"tools.fx.echo()['n']", "exception", "missing await", 1},
		{"def f(): f()\nf()", "stack", "RecursionError", 1},
		{"raise SystemExit(7)", "exit", "exit code 7", 1},
		{"raise SystemExit(True)", "exit", "exit code 1", 1},
		{"await tools.fx.echo()\nx = next(iter([]))", "exception", "exception: StopIteration", 2},
		{"try: 1 / 0\nexcept Exception: raise ValueError('bad')", "exception", "while handling ZeroDivisionError", 2},
		{"import subprocess; subprocess.run('echo wh''y >&2; false', shell=True, check=True, capture_output=True)", "exception", "stderr: why", 1},
		{"from tools import fx", "exception", "needs no import", 1},
		{"'x' * (17 << 20)", "size", "16 MiB", 0},
		{"await tools.fx.echo(s='x' * (17 << 20))", "size", "16 MiB", 0},
		{"import os; os._exit(3)", "exit", "variables are gone", 0},
		{"import os; os.abort()", "crash", "abort", 0},
		{"import os; os.write(3, b'junk\\n')", "crash", "unreadable", 0},
	} {
		t.Run(c.code, func(t *testing.T) {
			r := python(t, s, c.code).fails(c.kind).has(c.text).lacks("sluice_", "asyncio/", "decoder.py", "not JSON serializable")
			if r.Failure.Line != c.line {
				t.Errorf("line %d, want %d", r.Failure.Line, c.line)
			}
		})
	}
}

func TestPythonSaysWhatWasLeftUndone(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{})
	const plt = "class plt: show = savefig = id\n"
	for _, c := range []struct{ undone, done, says string }{
		{"async def main(): pass", "async def main(): pass\nawait main()", "main() was defined but not called"},
		{"class plt: show = id\nplt.show(1)", plt + "plt.savefig(1); plt.show(1)", "plt.savefig("},
		{"tools.fx.echo(); 1", "await tools.fx.echo()", "line 1: RuntimeWarning: coroutine 'tools.fx.echo' was never awaited\n"},
		{"t = asyncio.create_task(asyncio.sleep(99))\nawait tools.fx.echo()", "t = asyncio.create_task(tools.fx.echo())\nawait asyncio.sleep(0)", "1 unfinished task"},
		{
			"await asyncio.wait([asyncio.create_task(tools.fx.fail())]); 1", "await asyncio.gather(tools.fx.fail(), return_exceptions=True); 1",
			"Task exception was never retrieved: ToolError: fx.fail: no such row",
		},
		{"import threading; threading.Timer(99, id).start()", "import threading; threading.Timer(99, id).cancel()", "did not join"},
		{"import subprocess; p = subprocess.Popen(['sleep', '99'])", "import subprocess; subprocess.run('true')", "background processes"},
	} {
		t.Run(c.says, func(t *testing.T) {
			python(t, j, c.undone).has(c.says).lacks("sluice_", "tracemalloc", "exception:")
			python(t, j, c.done).lacks(c.says, "exception:")
		})
	}
}

func TestCellsFilesDoNotHideTheStandardLibrary(t *testing.T) {
	t.Parallel()
	python(t, newJail(t, sandbox.Config{}), "open('traceback.py', 'w').close()\n1 / 0").fails("exception").has("ZeroDivisionError")
}

func TestPandasValues(t *testing.T) {
	t.Parallel()
	s := newSession(t, sandbox.Config{})
	if python(t, s, "import pandas as pd").Failure != nil {
		testenv.Missing(t, "pandas for "+systemPython)
	}
	python(t, s, "df = pd.DataFrame({'k': ['a', 'a'], 'n': [1, 2]})\n[df, df.groupby('k').sum(), df.n.sum(), df.n.values]").
		value(`[[{"k":"a","n":1},{"k":"a","n":2}],[{"k":"a","n":3}],3,[1,2]]`)
	python(t, s, "df.set_index('k').n").value(`[["a",1],["a",2]]`)
	python(t, s, "years = pd.DataFrame({'n': [5]}, index=[2024])\n[years, await tools.fx.echo(rows=years), years.dtypes, pd.NaT]").
		value(`[[{"index":2024,"n":5}],{"rows":[{"n":5}]},{"n":"int64"},"NaT"]`)
	python(t, s, "await tools.fx.echo(when=pd.NaT)").fails("exception").has("NaT cannot be passed")
	python(t, s, "df['missing']").fails("exception").has("KeyError").lacks("caused by")
	python(t, s, "await tools.fx.echo(n=df.n.max())").value(`{"n":2}`)
}

func TestToolCommand(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{})
	bash(t, j, `tool fx.echo '{"s": "é"}'; echo '{"n":2}' | tool fx.echo -; tool fx.echo`).value("").has(`"é"`, `{"n":2}`, "{}\n")
	bash(t, j, `for i in 1 2 3 4 5; do tool fx.meet & done | wc -l`).has("5\n")
	bash(t, j, `printf '{"s":"%01000000d"}' 0 | tool fx.echo - | wc -c`).has("1000009")
	bash(t, j, `tool fx.fail >/dev/null`).fails("exit").has("no such row")
	bash(t, j, `tool fx.echo '{n:'; tool fx.ecoh; tool`).fails("exit").has("not valid JSON", "did you mean fx.echo", "usage:")
	bash(t, j, `tool --search arguments; tool --describe get_range`).has(`"fx.echo"`, "to: number")
	bash(t, j, `echo ../x >/run/sluice/calls/bell; echo 7 >/run/sluice/calls/bell; tool fx.echo '{"n":3}'`).has(`{"n":3}`)
	bash(t, j, `echo out >/dev/stdout; echo err >/dev/stderr; exit 77`).fails("exit").has("out\nerr\n", "77")
	for lang, code := range map[string]string{
		"ruby": "require 'json'\nputs JSON.parse(`tool fx.echo '{\"n\":41}'`)['n'] + 1",
		"r":    `cat(as.integer(gsub("\\D", "", system2("tool", c("fx.echo", shQuote('{"n":41}')), stdout = TRUE))) + 1)`,
	} {
		t.Run(lang, func(t *testing.T) {
			if err := j.Prepare(t.Context(), lang); err != nil {
				testenv.Missing(t, err.Error())
			}
			runCell(t, j, Cell{Lang: lang, Code: code}).value("").has("42")
		})
	}
}

func TestGateIsShared(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{})
	approve := func(context.Context, bridge.Call) (bridge.Decision, error) { return bridge.Allow, nil }
	for lang, call := range map[string]string{Python: "print(await tools.fx.echo(n=6*7))", "bash": `tool fx.echo "{\"n\":$((6*7))}"`} {
		for want, policy := range map[string]bridge.Policy{
			"no tool fx.echo": {Deny: []string{"fx.echo"}},
			"needs approval":  {Ask: []string{"fx.*"}},
			"42":              {Ask: []string{"fx.*"}, Approve: approve},
		} {
			r, err := try(t.Context(), t, j, Cell{Lang: lang, Code: call}, policy)
			must(t, err)
			r.has(want)
		}
		r := runCell(t, j, Cell{Lang: lang, Code: strings.Repeat(call+"\n", 3), Limits: limits.Limits{MaxToolCalls: 2}}).fails("tool_calls")
		if n := strings.Count(r.output, "42"); n != 2 {
			t.Errorf("%s made %d calls, want 2", lang, n)
		}
	}
}

func TestLaterRunsUseTheCompiledKernel(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{})
	const code = `import sys, os, marshal
kernel = sys.modules["sluice_kernel"]
os.path.exists(kernel.__cached__) and kernel.__loader__.get_code("sluice_kernel") == marshal.loads(open(kernel.__cached__, "rb").read()[16:])`
	python(t, j, code).value("false")
	python(t, j, code).value("true")
	python(t, j, "x = 1\nawait asyncio.sleep(0)\n1 / 0").fails("exception").has("ZeroDivisionError")
}
