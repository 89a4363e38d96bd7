import { inTime } from '../shared/deadline.js'
import { DataFolders } from '../store/data-folders.js'
import { failed, type Call, type Noun, type World } from '../shared/world.js'
import type { ProgramExit } from '../../system/process.js'
import { Children } from './children.js'
import { holdChildren } from './held.js'
import type { LaunchRequest } from './launch.js'

type Run = { argv: string[]; init?: Omit<LaunchRequest, 'argv'> & { stdin?: string; timeoutMs?: number } }

export function open(world: World): Noun {
  const { cwd, sessionId, store, limits } = world
  const children = new Children(world)
  const held = holdChildren(children, world)
  const dataFolders = new DataFolders(store)

  async function run({ argv, init = {} }: Run, call: Call): Promise<object> {
    const { child } = await children.start('run', { ...init, argv }, call)
    try {
      child.endInput(init.stdin)
      const {
        code,
        signal: _,
        ...output
      } = await inTime(`$.process.run(${argv[0]})`, init.timeoutMs ?? limits.processMs, call.signal, (signal) =>
        child.collect(limits.processOutputBytes, signal, call.reserve),
      )
      return { exitCode: code ?? 1, ...output }
    } finally {
      await children.stop(call.plugin.name, child)
    }
  }

  async function spawn(request: LaunchRequest & { input?: string }, call: Call): Promise<ProgramExit> {
    const { child } = await children.start('spawn', request, call)
    const stop = (): Promise<void> => children.stop(call.plugin.name, child)
    // The reader may leave while a chunk waits for it.
    call.signal.addEventListener('abort', stop)
    try {
      child.endInput(request.input)
      for (;;) {
        const piece = await child.nextText(call.signal)
        if ('exit' in piece) return piece.exit
        await call.emit?.(piece)
      }
    } finally {
      call.signal.removeEventListener('abort', stop)
      await stop()
    }
  }

  async function hookEnv(_: unknown, { plugin }: Call): Promise<Record<string, string>> {
    try {
      const data = await dataFolders.of(plugin.id)
      return {
        CLAUDECODE: '1',
        CLAUDE_CODE_SESSION_ID: sessionId,
        CLAUDE_PID: String(process.pid),
        CLAUDE_PROJECT_DIR: cwd,
        CLAUDE_PLUGIN_ROOT: plugin.root,
        CLAUDE_PLUGIN_DATA: data,
      }
    } catch (error) {
      throw failed('$.process.hookEnv', error)
    }
  }

  return {
    methods: { run, spawn, hookEnv, ...held.methods },
    release(plugin) {
      held.release(plugin)
      children.release(plugin)
    },
    async close() {
      await children.close()
      await dataFolders.close()
    },
  }
}
