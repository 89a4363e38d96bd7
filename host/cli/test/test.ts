import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { type Target, targetOf } from '../../testing/find-tests.js'
import type { FileResult } from '../../testing/results.js'
import { TestRunner } from '../../testing/runner.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { printCounts, printFile, printHeading, printJson } from './report.js'
import { EXIT, parseFlags, usageError } from '../base/usage.js'

const FLAGS = {
  title: { type: 'string', short: 't' },
  strict: { type: 'boolean' },
  json: { type: 'boolean' },
  junit: { type: 'string' },
  watch: { type: 'boolean' },
} as const

type Flags = ReturnType<typeof parseFlags<typeof FLAGS>>['values']

export const command: Command = {
  help: [
    "Runs a plugin's *.test.ts files. Exits with 0 if every test passed, else with 1.",
    ...section('Flags:', [
      ['-t, --title PATTERN', 'Run the tests whose title contains this text or matches this regular expression'],
      ['--strict', 'Fail a test under which a hook crashed'],
      ['--json', 'Print the results as one line of JSON'],
      ['--junit FILE', 'Also write a JUnit report'],
      ['--watch', 'Run again whenever the plugin changes'],
    ]),
  ],
  run: runTests,
}

/** As in `claude plugin test`, every fault has the status 1, bad usage too. */
async function runTests(args: string[], io: Io): Promise<number> {
  const complain = (error: unknown): number => {
    io.stderr.line(`mod-run test: ${messageOf(error)}`)
    return EXIT.failed
  }
  let runner: TestRunner | undefined
  try {
    const { values: flags, positionals } = parseFlags(args, FLAGS, 'unknown option')
    const [path = '.', ...others] = positionals
    if (others.length > 0) throw usageError(`name one folder or test file, not several. Also got: ${others.join(' ')}`)
    const target = targetOf(path)
    const run = (): Promise<number> => runOnce((runner ??= new TestRunner()), target, flags, io).catch(complain)
    return await (flags.watch ? (await import('./watch.js')).runOnChanges(target.root, run, io.stderr) : run())
  } catch (error) {
    return complain(error)
  } finally {
    await runner?.close()
  }
}

async function runOnce(runner: TestRunner, target: Target, flags: Flags, io: Io): Promise<number> {
  const { title, strict, json, junit } = flags
  let printedFiles = 0
  const onFile = (file: FileResult): void => {
    if (json) return
    if (printedFiles++ === 0) printHeading(io, target.root)
    printFile(io, file)
  }
  const selects = title === undefined ? undefined : selectorOf(title)
  const result = await runner.run(target, { selects, isStrict: strict === true, onFile })
  if (result.files.length === 0) throw new ModError('NO_TESTS', { message: `no test's title matches "${title}"` })
  if (json) printJson(io, result)
  else printCounts(io, result)
  if (junit !== undefined) (await import('./junit.js')).writeJunit(junit, result)
  return result.failed > 0 ? EXIT.failed : EXIT.ok
}

/** Titles are full of `$.`, `next(` and `*`, so a pattern counts as plain text too. */
function selectorOf(pattern: string): (title: string) => boolean {
  try {
    const expression = new RegExp(pattern)
    return (title) => title.includes(pattern) || expression.test(title)
  } catch {
    return (title) => title.includes(pattern)
  }
}
