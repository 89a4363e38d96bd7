import { takeTurn } from '../../../runtime/base/turns.js'
import { Child, type Program } from '../../system/process.js'
import { failed, overLimit, type Call, type World } from '../shared/world.js'
import { planLaunch, type LaunchRequest } from './launch.js'

/** The children of one session, by the plugin that started them. */
export class Children {
  readonly #world: World
  readonly #byPlugin = new Map<string, Set<Child>>()
  readonly #ending = new Set<Promise<void>>()

  constructor(world: World) {
    this.#world = world
  }

  /** The child counts against its plugin until it is given to `stop`. */
  async start(method: string, request: LaunchRequest, call: Call): Promise<{ child: Child; launch: Program }> {
    const { limits } = this.#world
    const what = `$.process.${method}(${request.argv[0]})`
    const own = this.#byPlugin.get(call.plugin.name) ?? new Set()
    this.#byPlugin.set(call.plugin.name, own)
    let child: Child | undefined
    try {
      const launch = await planLaunch(request, call, this.#world)
      // Starting a child blocks the thread for milliseconds.
      await takeTurn()
      call.signal.throwIfAborted()
      if (this.#byPlugin.get(call.plugin.name) !== own) throw new Error('the plugin was unloaded')
      if (own.size >= limits.processes) throw overLimit(`${what}: the number of children`, 'processes', limits)
      child = new Child(launch, { maxUnreadBytes: limits.processOutputBytes / 4 })
      own.add(child)
      await child.started
      return { child, launch }
    } catch (error) {
      if (child) own.delete(child)
      throw failed(what, error, 'failed to start')
    }
  }

  stop(plugin: string, child: Child): Promise<void> {
    this.#byPlugin.get(plugin)?.delete(child)
    const ending: Promise<void> = child.stop().finally(() => this.#ending.delete(ending))
    this.#ending.add(ending)
    return ending
  }

  release(plugin: string): void {
    for (const child of this.#byPlugin.get(plugin) ?? []) void this.stop(plugin, child)
    this.#byPlugin.delete(plugin)
  }

  async close(): Promise<void> {
    for (const plugin of this.#byPlugin.keys()) this.release(plugin)
    await Promise.all(this.#ending)
  }
}
