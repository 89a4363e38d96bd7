import { devNull } from 'node:os'
import { parse, resolve } from 'node:path'
import type { Program } from '../../system/process.js'
import { variableNeeds } from '../access/needs.js'
import { systemError } from '../access/paths.js'
import { isBareName, locateProgram } from '../access/programs.js'
import type { Call, World } from '../shared/world.js'

export interface LaunchRequest {
  argv: string[]
  cwd?: string
  env?: Record<string, string>
  sandbox?: true
  terminal?: true
}

/** Turns a request into exactly what is started, and checks that. */
export async function planLaunch(request: LaunchRequest, call: Call, world: World): Promise<Program> {
  if (request.sandbox) throw new Error('this host has no sandbox for programs')
  if (request.terminal) throw new Error('this host has no terminal to hand over')
  const [program = '', ...args] = request.argv
  const cwd = resolve(world.cwd, request.cwd ?? '')
  const overlay = [...world.overlays.of(call.plugin.name)].filter(([, value]) => value !== undefined)
  const ownVariables = { ...(await granted(overlay, call)), ...request.env }
  const names = Object.keys(ownVariables)
  // Such a name would set another variable than the one that is checked.
  if (names.some((name) => name.includes('='))) throw new Error('the name of a variable cannot hold "="')
  await call.demand(...variableNeeds(names))

  const { PATH: searchPath } = ownVariables
  const file = searchPath === undefined ? world.access.locate(program, cwd) : locateProgram(program, cwd, searchPath)
  await call.demand({ grant: 'run', target: file })
  // Left to the system, a name that was not found when it was granted would be looked up once more.
  if (isBareName(file)) throw systemError('ENOENT')

  const inherited = Object.keys(process.env).map((name) => [name, world.overlays.get(call.plugin.name, name)] as const)
  return {
    file,
    // A repository's hooks are programs that nobody granted.
    args: parse(file).name === 'git' ? ['-c', `core.hooksPath=${devNull}`, ...args] : args,
    cwd,
    env: { ...(await granted(inherited, call)), ...ownVariables },
  }
}

/** A child can print its environment, so it gets only what the caller and each listener may read. */
async function granted(
  variables: readonly (readonly [string, string | undefined])[],
  call: Call,
): Promise<Record<string, string>> {
  const kept: [string, string][] = []
  for (const [name, value] of variables) {
    if (value !== undefined && (await call.allows({ grant: 'env', target: name }))) kept.push([name, value])
  }
  return Object.fromEntries(kept)
}
