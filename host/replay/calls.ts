import type { Fields } from '../../runtime/contract/rows/row.js'
import type { EventName } from '../../runtime/contract/types.js'
import type { Acts } from '../../runtime/contract/ui/drawing.js'
import type { ToolCall } from '../base/tool-event.js'
import type { HookEventName } from '../classic/format/types.js'
import type { ToolHost } from '../gate/types.js'
import type { Drawing, MountSite } from '../session/drawing.js'
import type { EndReason } from '../session/mod-session.js'
import type { Session } from '../session/session.js'
import type { CallMaker } from './player.js'

const ACTS: readonly string[] = [
  'press',
  'input',
  'select',
  'redraw',
  'key',
  'pointer',
  'resize',
  'setWindow',
] satisfies (keyof Acts)[]

/** Stands where the recorded host had a function. The tape answers in its place. */
export function absent(): never {
  throw new Error('A replay calls no function of the host.')
}

export function absentFunctions(names: readonly string[] = []): Record<string, typeof absent> {
  return Object.fromEntries(names.map((name) => [name, absent]))
}

export function absentToolHost({
  has,
  exempt,
  results,
}: { has?: string[] } & Pick<ToolHost, 'exempt' | 'results'>): ToolHost {
  return { execute: absent, exempt, results, ...absentFunctions(has) }
}

/** Makes recorded calls as their host made them. The session checks each, as it checks any host's. */
export function callsOn(session: Session): CallMaker {
  const drawings = new Map<number | undefined, Drawing>()

  async function drain(stream: AsyncIterator<unknown>): Promise<void> {
    while (!(await stream.next()).done);
  }

  return ({ n, method, name = '', input, has, heardBy, drawing: mountedBy }, signal, within) => {
    const options = { signal, core: has?.includes('core') ? absent : undefined }
    const drawing = drawings.get(mountedBy)
    switch (method) {
      case 'dispatch':
        return session.dispatch(name as EventName, input as Fields, { ...options, heardBy })
      case 'stream':
        return drain(session.stream(name as EventName, input as Fields, options))
      case 'runCommand':
        return session.runCommand(name, input as string, options)
      case 'callTool': {
        const { call, ...host }: { call: ToolCall } = Object(input)
        return session.callTool(call, absentToolHost({ ...host, has }), { signal })
      }
      case 'fireHook':
        return session.fireHook(name as HookEventName, input as Fields, { signal, heardBy })
      case 'mount':
        return session.mount(input as MountSite).then((mounted) => drawings.set(n, mounted))
      case 'act':
        return drawing && ACTS.includes(name)
          ? (async () => Reflect.apply(drawing[name as keyof Acts], drawing, [input]))()
          : undefined
      case 'unmount':
        drawings.delete(mountedBy)
        return drawing?.unmount()
      case 'reset':
        return session.reset(input as EndReason)
      case 'reload':
        return session.reload(name)
      case 'close':
        return session.close(input as EndReason)
      case 'stage':
        return within?.asker.dispatch?.(name, input as Fields, { signal, core: absent })
      case 'open':
        return undefined
    }
  }
}
