import { define } from '../globals/define.js'
import { named } from './shared/classes.js'

type Disposer = () => unknown

class SuppressedError extends Error {
  constructor(error: unknown, suppressed: unknown, message?: string) {
    super(message)
    define(this, { error, suppressed })
  }
}
define(SuppressedError.prototype, { name: 'SuppressedError', message: '' })
Object.defineProperty(SuppressedError, 'name', { value: 'SuppressedError' })

/** A later failure wraps the earlier ones. */
function throwAny(failures: unknown[]): void {
  if (failures.length === 0) return
  const message = 'An error was suppressed during disposal'
  throw failures.reduce((earlier, later) => new SuppressedError(later, earlier, message))
}

function checkFunction<Candidate>(candidate: Candidate): Candidate {
  if (typeof candidate !== 'function') throw new TypeError('A disposer must be a function')
  return candidate
}

/** What each stack that is not yet disposed has to run. */
const held = new WeakMap<object, Disposer[]>()

function disposersOf(stack: object): Disposer[] {
  const disposers = held.get(stack)
  if (!disposers) throw new ReferenceError('The stack is already disposed')
  return disposers
}

function release(stack: object): Disposer[] {
  const disposers = held.get(stack) ?? []
  held.delete(stack)
  return disposers.reverse()
}

function hold<Resource>(stack: object, resource: Resource, keys: symbol[]): Resource {
  const disposers = disposersOf(stack)
  if (resource === null || resource === undefined) return resource
  const methods = keys.map((key) => (resource as Record<symbol, Disposer | undefined>)[key])
  const dispose = checkFunction(methods.find(Boolean) as Disposer)
  disposers.push(() => dispose.call(resource))
  return resource
}

function moveTo<Target extends object>(target: Target, stack: object): Target {
  held.set(target, disposersOf(stack))
  held.delete(stack)
  return target
}

class Stack {
  constructor() {
    held.set(this, [])
  }

  get disposed(): boolean {
    return !held.has(this)
  }

  adopt<Resource>(resource: Resource, dispose: (resource: Resource) => unknown): Resource {
    checkFunction(dispose)
    disposersOf(this).push(() => dispose(resource))
    return resource
  }

  defer(dispose: Disposer): void {
    disposersOf(this).push(checkFunction(dispose))
  }
}

class DisposableStack extends Stack {
  use<Resource>(resource: Resource): Resource {
    return hold(this, resource, [Symbol.dispose])
  }

  move(): DisposableStack {
    return moveTo(new DisposableStack(), this)
  }

  dispose(): void {
    const failures: unknown[] = []
    for (const dispose of release(this)) {
      try {
        dispose()
      } catch (error) {
        failures.push(error)
      }
    }
    throwAny(failures)
  }

  [Symbol.dispose](): void {
    this.dispose()
  }
}

class AsyncDisposableStack extends Stack {
  use<Resource>(resource: Resource): Resource {
    return hold(this, resource, [Symbol.asyncDispose, Symbol.dispose])
  }

  move(): AsyncDisposableStack {
    return moveTo(new AsyncDisposableStack(), this)
  }

  disposeAsync(): Promise<void> {
    const failures: unknown[] = []
    let done: Promise<unknown> | undefined
    for (const dispose of release(this)) {
      const disposed = done ? done.then(() => dispose()) : new Promise((resolve) => resolve(dispose()))
      done = disposed.catch((error: unknown) => failures.push(error))
    }
    return Promise.resolve(done).then(() => throwAny(failures))
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.disposeAsync()
  }
}

export default (): object => ({ ...named({ DisposableStack, AsyncDisposableStack }), SuppressedError })
