import { messageOf } from '../../runtime/base/errors.js'
import type { HookEventName, HookInput, HookOutcome, Todo } from './format/types.js'

interface FiresHooks {
  fireHook<Name extends HookEventName>(
    event: Name,
    input: HookInput<Name>,
    options?: { signal?: AbortSignal },
  ): Promise<HookOutcome<Name>>
}

export interface TodoWrite {
  before: readonly Todo[]
  after: readonly Todo[]
  /** Stores `after`. It is not called if a hook objects to any item. */
  persist(): unknown
  signal?: AbortSignal
}

export type TodoOutcome = { isWritten: true } | { isWritten: false; reason: string }

type Change = (phase: 'validation' | 'postWrite') => Promise<HookOutcome>

/** Writes a todo list between the two phases of TodoCreated and TodoCompleted. */
export async function writeTodos(
  session: FiresHooks,
  { before, after, persist, signal }: TodoWrite,
): Promise<TodoOutcome> {
  const previous = new Map(before.map((todo) => [todo.id, todo.status]))
  const creations: Change[] = []
  const completions: Change[] = []
  for (const { id, content, status } of after) {
    const item = { todo_id: id, todo_content: content, all_todos: after }
    const was = previous.get(id)
    if (was === undefined) {
      creations.push((phase) => session.fireHook('TodoCreated', { ...item, todo_status: status, phase }, { signal }))
    } else if (status === 'completed' && was !== 'completed') {
      completions.push((phase) =>
        session.fireHook('TodoCompleted', { ...item, previous_status: was, phase }, { signal }),
      )
    }
  }
  for (const changes of [creations, completions]) {
    const reason = (await Promise.all(changes.map(objectionTo))).find((objection) => objection !== undefined)
    if (reason !== undefined) return { isWritten: false, reason }
  }
  await persist()
  // The list is stored, so nothing that goes wrong from here on may read as a failed write.
  for (const change of [...creations, ...completions]) await Promise.allSettled([change('postWrite')])
  return { isWritten: true }
}

async function objectionTo(change: Change): Promise<string | undefined> {
  try {
    const { isBlocked, reason } = await change('validation')
    return isBlocked ? reason || 'A hook refused the change.' : undefined
  } catch (error) {
    return `The todo hooks could not be asked: ${messageOf(error)}`
  }
}
