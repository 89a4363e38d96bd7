import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createHost } from 'mod-run'
import { afterAll, onTestFinished } from 'vitest'
import { cli } from '../cli/support.js'
import { folder } from '../support/folders.js'

export const onBash = (body) => `on('tool.call', { tool: 'Bash' }, async ($, e, next) => { ${body} });`
export const echo = { execute: ({ input }) => ({ result: `ran ${input.command}` }) }
export const bash = (session, command, host: any = echo, options?) =>
  session.callTool({ tool: 'Bash', input: { command } }, host, options)

export const linesOf = (file) =>
  readFileSync(file, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

/** Gives `record(options, use)`, which resolves to the file of a session that has closed. */
export function recordingHost() {
  const host = createHost()
  afterAll(() => host.close())
  return async function record(options, use) {
    const file = join(folder(), 'session.jsonl')
    const session = await host.openSession({ ...options, record: file })
    onTestFinished(() => session.close())
    await use(session, file)
    await session.close()
    return file
  }
}

export async function replay(...args) {
  const { status, stderr, lines } = await cli(['replay', '--json', ...args])
  return { status, stderr, differences: lines.slice(0, -1), totals: lines.at(-1) }
}

export const SAME = { status: 0, stderr: '', differences: [] }
