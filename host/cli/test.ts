import { messageOf, ModError } from '../../runtime/base/errors.js'
import { type Target, targetOf } from '../testing/find-tests.js'
import type { FileResult } from '../testing/results.js'
import { TestRunner } from '../testing/runner.js'
import { stderr } from './terminal.js'
import { printCounts, printFile, printHeading, printJson } from './test-report.js'
import { EXIT, parseFlags, usageError } from './usage.js'

const FLAGS = {
  title: { type: 'string', short: 't' },
  strict: { type: 'boolean' },
  json: { type: 'boolean' },
  junit: { type: 'string' },
  watch: { type: 'boolean' },
} as const

type Flags = ReturnType<typeof parseFlags<typeof FLAGS>>['values']

/** As in `claude plugin test`, every fault has the status 1, bad usage too. */
export async function runTestCommand(args: string[]): Promise<number> {
  let runner: TestRunner | undefined
  try {
    const { values: flags, positionals } = parseFlags(args, FLAGS, 'unknown option')
    const [path = '.', ...others] = positionals
    if (others.length > 0) throw usageError(`name one folder or test file, not several. Also got: ${others.join(' ')}`)
    const target = targetOf(path)
    const run = (): Promise<number> => runOnce((runner ??= new TestRunner()), target, flags).catch(complain)
    return await (flags.watch ? (await import('./test-watch.js')).runOnChanges(target.root, run) : run())
  } catch (error) {
    return complain(error)
  } finally {
    await runner?.close()
  }
}

function complain(error: unknown): number {
  stderr.line(`mod-run test: ${messageOf(error)}`)
  return EXIT.failed
}

async function runOnce(runner: TestRunner, target: Target, { title, strict, json, junit }: Flags): Promise<number> {
  let printedFiles = 0
  const onFile = (file: FileResult): void => {
    if (json) return
    if (printedFiles++ === 0) printHeading(target.root)
    printFile(file)
  }
  const selects = title === undefined ? undefined : selectorOf(title)
  const result = await runner.run(target, { selects, isStrict: strict === true, onFile })
  if (result.files.length === 0) throw new ModError('NO_TESTS', { message: `no test's title matches "${title}"` })
  if (json) printJson(result)
  else printCounts(result)
  if (junit !== undefined) (await import('./test-junit.js')).writeJunit(junit, result)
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
