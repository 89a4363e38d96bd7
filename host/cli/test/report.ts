import { counted } from '../../../runtime/base/data.js'
import { explain } from '../../testing/explain.js'
import type { FileResult, RunResult, TestResult } from '../../testing/results.js'
import type { Io } from '../base/io.js'

/** A name takes one line, so that it cannot pass for a verdict. */
function oneLine(name: string): string {
  return name.replaceAll('\n', '\\u000a')
}

export function printHeading({ stdout }: Io, root: string): void {
  stdout.line(`Testing the mod in ${oneLine(root)}`)
}

export function printFile(io: Io, { file, tests }: FileResult): void {
  const { stdout } = io
  stdout.line()
  stdout.line(['bold', `${oneLine(file)}:`])
  for (const test of tests) printTest(io, test)
}

function printTest({ stdout, stderr }: Io, test: TestResult): void {
  const { title, ms, error, logs } = test
  for (const { plugin, text } of logs) stderr.line(['dim', `[${plugin}] `], text)
  const time = ms === undefined ? '' : ` [${ms.toFixed(2)}ms]`
  stdout.line(error ? ['red', '(fail)'] : ['green', '(pass)'], ` ${oneLine(title)}`, ['dim', time])
  const explanation = explain(test)
  if (explanation === '') return
  for (const line of explanation.split(/\r?\n/)) stdout.line('  ', error ? line : ['yellow', line])
}

export function printCounts({ stdout }: Io, { files, passed, failed, ms }: RunResult): void {
  stdout.line()
  stdout.line([passed > 0 ? 'green' : 'dim', ` ${passed} pass`])
  stdout.line([failed > 0 ? 'red' : 'dim', ` ${failed} fail`])
  const summary = `Ran ${counted(passed + failed, 'test')} across ${counted(files.length, 'file')}.`
  stdout.line(summary, ['dim', ` [${(ms / 1000).toFixed(2)}s]`])
}

export function printJson({ stdout }: Io, { files, ...totals }: RunResult): void {
  const tests = files.flatMap(({ file, tests }) =>
    tests.map(({ title, ...rest }) => ({ file, title, status: rest.error ? 'fail' : 'pass', ...rest })),
  )
  stdout.json({ ...totals, tests })
}
