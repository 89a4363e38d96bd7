import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { compare, inProject, interleave, relays, scratch } from './measure.mjs'

/** From the start of a hook's shell to its exit, as Qwen Code runs it, with one mod that passes the call on. */
export async function benchHook() {
  const env = { HOME: join(scratch, 'person'), PATH: process.env.PATH }
  function run(program, args, input) {
    const { status, stdout, stderr } = spawnSync(program, args, { env, input, encoding: 'utf8' })
    if (status !== 0 || (input && stdout)) throw new Error(`${args.join(' ')} failed: ${stdout}${stderr}`)
  }
  run(process.execPath, [inProject('dist/cli.cjs'), 'add', relays(1)[0], '--yes'])
  run(process.execPath, [inProject('dist/cli.cjs'), 'attach', 'qwen'])
  const { hooks } = JSON.parse(readFileSync(join(env.HOME, '.qwen/settings.json'), 'utf8'))
  const call = { tool_name: 'run_shell_command', tool_input: { command: 'ls' }, tool_call_id: 'call' }
  const fire = (event, more) => () => {
    const payload = { hook_event_name: event, session_id: 'bench', cwd: scratch, ...more }
    run('sh', ['-c', hooks[event][0].hooks[0].command], JSON.stringify(payload))
  }
  const jobs = {
    node: [() => run(process.execPath, ['-e', '0']), 1],
    before: [fire('PreToolUse', call), 1],
    after: [fire('PostToolUse', { ...call, tool_response: { llmContent: 'a.txt' } }), 1],
  }
  const { node, before, after } = await interleave(jobs, 60, 5)
  fire('SessionEnd')()
  compare('Hook before a call, beside node -e 0', before.p50 / 1000, node.p50 / 1000, 'ms', 1.5)
  compare('Hook after a call, beside node -e 0', after.p50 / 1000, node.p50 / 1000, 'ms', 1.5)
}
