import { createHost } from 'mod-run'
import { openConversation } from 'mod-run/conversation'
import { afterAll, onTestFinished } from 'vitest'
import { folder, mod } from '../support/folders.js'

export const host = createHost({ pool: 'shared' })
afterAll(() => host.close())

/** Tools that are named and shaped unlike Claude Code's. A patch is lines of `path=content`. */
export const TOOLS = {
  shell: { as: 'Bash', args: { cmd: 'command' } },
  view: { as: 'Read', args: { path: 'file_path' } },
  patch: {
    toClaude: ({ text }) =>
      text.split('\n').map((line) => {
        const [file_path, content] = line.split('=')
        return { tool: 'Write', input: { file_path, content } }
      }),
  },
}

export const shell = (cmd, id?) => ({ tool: 'shell', input: { cmd }, id })

/** A conversation with one mod for each body. A body may be a plugin's spec, with its `body`. */
export async function converse(bodies, agent = {}, { opener = host, ...options } = {}) {
  const logs = []
  const failures = []
  const cwd = options.cwd ?? folder()
  const plugins = [bodies].flat().map((given, index) => {
    const { body, ...spec } = typeof given === 'string' ? { body: given } : given
    return { dir: mod(index === 0 ? 'mod' : `mod${index + 1}`, body), ...spec }
  })
  const on = { log: ({ text }) => logs.push(text), failure: (failure) => failures.push(failure) }
  const conversation = await openConversation(
    opener,
    { plugins, cwd, on, ...options, limits: { sharedSliceMs: 10_000, ...options.limits } },
    { tools: TOOLS, stallMs: 60_000, ...agent },
  )
  onTestFinished(() => conversation.close())
  /** The JSON that the mod's command `/probe` answers with. */
  const probe = async (args = '') => JSON.parse((await conversation.session.runCommand('probe', args)).text)
  return { conversation, logs, failures, cwd, probe }
}

export const probing = (expression) =>
  `on('command.run', { command: 'probe' }, async ($, e) => ({ text: JSON.stringify(${expression}) }))`

export const REDACTS = `on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
  const answer = await next(e)
  if (answer.isError) return { deny: answer.text.replace('secret', '***') }
  return { ...answer, result: { ...answer.result, stdout: answer.result.stdout.replace('secret', '***') } }
})`
