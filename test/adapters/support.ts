import { execFile } from 'node:child_process'
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, vi } from 'vitest'
import { cli } from '../cli/support.js'
import { write } from '../support/folders.js'

/** Answers as `codex app-server` does. A hook's hash is its command here. */
const CODEX = `#!${process.execPath}
const path = process.env.CODEX_HOME + '/hooks.json'
const all = Object.entries(JSON.parse(require('fs').readFileSync(path, 'utf8')).hooks).flatMap(([event, groups]) =>
  groups.flatMap((group, place) => group.hooks.map(({ type, command }, index) => ({
    key: [path, event.replace(/\\B[A-Z]/g, '_$&').toLowerCase(), place, index].join(':'),
    currentHash: command,
    type,
  }))))
const isValid = all.every(({ type }) => type === 'command')
const [hooks, warnings] = isValid ? [all, []] : [[], ['failed to parse hooks config ' + path + ': unknown variant']]
require('readline').createInterface(process.stdin).on('line', (line) =>
  console.log(JSON.stringify({ id: JSON.parse(line).id, result: { data: [{ hooks, warnings }] } })))
`

const HOOK_FILES = {
  codex: 'codex/hooks.json',
  gemini: '.gemini/extensions/mod-run/hooks/hooks.json',
  qwen: 'qwen/settings.json',
}

/** Points the agents' own variables into `root`, and mod-run's to `home`. */
export function useAgentsIn(root, home) {
  chmodSync(join(write(root, { 'bin/codex': CODEX, 'bin/package.json': {} }), 'bin/codex'), 0o755)
  const env = {
    CODEX_HOME: join(root, 'codex'),
    GEMINI_CLI_HOME: root,
    PI_CODING_AGENT_DIR: join(root, 'pi'),
    QWEN_HOME: join(root, 'qwen'),
    MOD_RUN_HOME: home,
  }
  for (const [name, value] of Object.entries({ ...env, PATH: `${root}/bin:/usr/bin:/bin` })) vi.stubEnv(name, value)
}

export async function succeeds(...args) {
  const run = await cli(args)
  expect(run.status, run.stdout + run.stderr).toBe(0)
  return run
}

export const socketsIn = (home) => (existsSync(join(home, 'sockets')) ? readdirSync(join(home, 'sockets')) : [])

/** Runs the hooks that `attach` wrote, as the agent does but with an empty environment. */
export function sessionOf(root, agent, session_id) {
  const { hooks } = JSON.parse(readFileSync(join(root, HOOK_FILES[agent]), 'utf8'))
  const commandOf = (event) => hooks[event].at(-1).hooks[0].command
  const payloadOf = (event, fields) => JSON.stringify({ hook_event_name: event, session_id, cwd: root, ...fields })
  const fire = (event, fields = {}, edit = (command) => command) =>
    new Promise<any>((resolve, reject) => {
      execFile('/bin/sh', ['-c', edit(commandOf(event))], { cwd: root, env: { PATH: '/nowhere' } }, (error, stdout) =>
        error ? reject(error) : resolve(JSON.parse(stdout || '{}')),
      )
        .stdin!.on('error', () => {})
        .end(payloadOf(event, fields))
    })
  return { fire, commandOf, payloadOf, [Symbol.asyncDispose]: () => fire('SessionEnd') }
}
