import { ELEMENT_NAMES } from '../../contract/ui/surfaces.js'
import type { Construction, ConstructorReference, NumberedCall, TableData } from '../../wire/drawing-messages.js'
import type { Internals } from '../internals.js'
import type { Wrappers } from '../ui-install.js'
import type { Constructor } from '../ui/elements.js'

type AnyFunction = (...args: unknown[]) => unknown

/** A function as data: by its number among those that the caller passed, or among those that the wrapper added. */
type Token = { $passed: number } | { $added: number }

/**
 * Lets one plugin call the constructors that another's `ui.resolve` hook made. Neither realm keeps anything for the
 * other, so nothing has to be released: to run a callback that a wrapper added, the element is built again.
 */
export default function createWrappers({ ask, query, self, elements }: Internals): Wrappers {
  const { builtInElements, Fragment } = elements
  const offered: Constructor[] = []

  function mapFields(value: object, map: (field: unknown) => unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => map(item))
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, map(field)]))
  }

  function pack(value: unknown, tokenOf: (fn: AnyFunction) => Token): unknown {
    if (typeof value === 'function') return tokenOf(value as AnyFunction)
    if (typeof value !== 'object' || value === null) return value
    return mapFields(value, (field) => pack(field, tokenOf))
  }

  function unpack(data: unknown, functionOf: (token: Token) => AnyFunction | undefined): unknown {
    if (typeof data !== 'object' || data === null) return data
    if ('$passed' in data || '$added' in data) return functionOf(data as Token)
    return Object.freeze(mapFields(data, (field) => unpack(field, functionOf)))
  }

  function callAcross(reference: Pick<Construction, 'plugin' | 'id'>, given: unknown): unknown {
    const passed: AnyFunction[] = []
    const construction = { ...reference, props: pack(given, (fn) => ({ $passed: passed.push(fn) - 1 })) }
    const relayed =
      (at: number): AnyFunction =>
      async (...args) => {
        const errors: unknown[] = []
        const callBack = async (call: unknown): Promise<void> => {
          try {
            await passed[(call as NumberedCall).at]?.(...(call as NumberedCall).args)
          } catch (error) {
            errors.push(error)
          }
        }
        await ask('ui.relay', { ...construction, at, args }, callBack)
        if (errors.length > 0) throw errors[0]
      }
    const built = query('ui.construct', construction)
    return unpack(built, (token) => ('$passed' in token ? passed[token.$passed] : relayed(token.$added)))
  }

  function build(
    { id, props }: Construction,
    callBack: (call: NumberedCall) => unknown,
  ): { data: unknown; added: AnyFunction[] } {
    const tokens = new Map<AnyFunction, Token>()
    const added: AnyFunction[] = []
    const given = unpack(props, (token) => {
      const standIn: AnyFunction = (...args) => callBack({ at: (token as { $passed: number }).$passed, args })
      tokens.set(standIn, token)
      return standIn
    })
    const data = pack(offered[id]!({ ...(given as object) }), (fn) => tokens.get(fn) ?? { $added: added.push(fn) - 1 })
    return { data, added }
  }

  function constructorOf(surface: string, reference: ConstructorReference): Constructor {
    if (typeof reference === 'string') return builtInElements(surface)[reference] ?? Fragment
    return (props = {}) => callAcross(reference, props) as ReturnType<Constructor>
  }

  return {
    codecFor({ surface }) {
      const known = new Map<unknown, ConstructorReference>()
      const read = ([name, reference]: [string, ConstructorReference]): [string, Constructor] => {
        const constructor = constructorOf(surface, reference)
        // Every element that the surface lacks has the same constructor.
        known.set(constructor, constructor === Fragment ? 'Fragment' : reference)
        return [name, constructor]
      }
      const write = ([name, constructor]: [string, unknown]): [string, ConstructorReference | null] => {
        if (typeof constructor !== 'function') return [name, null]
        return [name, known.get(constructor) ?? { plugin: self.name, id: offered.push(constructor as Constructor) - 1 }]
      }
      return {
        read: (table) => Object.freeze(Object.fromEntries(Object.entries(table as TableData).map(read))),
        write: (table) => (typeof table === 'object' ? Object.fromEntries(Object.entries(table!).map(write)) : table),
      }
    },

    tableOf(surface, data) {
      const names = [...new Set([...ELEMENT_NAMES, ...Object.keys(data)])]
      return Object.freeze(
        Object.fromEntries(names.map((name) => [name, constructorOf(surface, data[name] ?? 'Fragment')])),
      )
    },

    construct: (construction) =>
      build(construction, () => {
        throw new TypeError("a constructor cannot call another plugin's function while it builds an element")
      }).data,

    relay({ at, args, ...construction }, task) {
      // A stream carries one chunk at a time.
      let calls: Promise<unknown> = Promise.resolve()
      const { added } = build(construction, (call) => (calls = calls.then(() => task.emit!(call))))
      task.settle(
        Promise.resolve(added[at]?.(...args)).then(() => calls),
        () => undefined,
      )
    },
  }
}
