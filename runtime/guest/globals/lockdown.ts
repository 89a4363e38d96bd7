import { define, putOwn } from './define.js'
import { allowShadowing, harden, membersOf } from './harden.js'

const prototypeOf = Object.getPrototypeOf as (value: unknown) => object

function refuseCode(): never {
  throw new EvalError('Code cannot be made from text in a mod. Write it in a file and import that.')
}

/** The constructors are replaced by look-alikes, so that `instanceof` and `.constructor.name` still answer. */
function removeEvaluators(): object[] {
  const samples = {
    Function: () => {},
    AsyncFunction: async () => {},
    GeneratorFunction: function* () {},
    AsyncGeneratorFunction: async function* () {},
  }
  const prototypes = Object.entries(samples).map(([name, sample]) => {
    const prototype = prototypeOf(sample)
    // A bundler that lowered a sample would leave the real constructor within a mod's reach.
    if (prototype.constructor.name !== name) throw new Error(`The guest was bundled without native ${name} syntax`)
    const refusing = function (): never {
      return refuseCode()
    }
    Object.defineProperties(refusing, { name: { value: name }, length: { value: 1 }, prototype: { value: prototype } })
    Object.defineProperty(prototype, 'constructor', { value: refusing })
    if (name !== 'Function') Object.setPrototypeOf(refusing, Function.prototype.constructor)
    return prototype
  })
  define(globalThis, { Function: Function.prototype.constructor, eval: () => refuseCode() })
  return prototypes
}

/** `object[key] = value` with a key from outside stays data. Class helpers still link functions this way. */
function keepProtoKeyAsData(): void {
  Object.defineProperty(Object.prototype, '__proto__', {
    set(this: object, value: object) {
      if (typeof this === 'function') Object.setPrototypeOf(this, value)
      else putOwn(this, '__proto__', value)
    },
  })
}

/** Promise, Array and RegExp are left out: the engine's fast paths need their members to be plain data. */
function allowCommonShadowing(globals: unknown[]): void {
  allowShadowing(Object.prototype, Reflect.ownKeys(Object.prototype))
  allowShadowing(Function.prototype, ['constructor', 'toString', 'bind'])
  allowShadowing(Date.prototype, ['toString', 'toJSON'])
  allowShadowing(prototypeOf(prototypeOf([].values())), [Symbol.iterator, Symbol.dispose])
  for (const value of globals) {
    if (typeof value === 'function' && (value === Error || prototypeOf(value) === Error)) {
      allowShadowing(value.prototype, ['constructor', 'name', 'message', 'toString'])
    }
  }
}

/** Prototypes that no global leads to. */
function hiddenIntrinsics(): object[] {
  const { Iterator } = globalThis as unknown as {
    Iterator: { from(source: object): { drop(count: number): object }; concat(): object }
  }
  const wrapped = Iterator.from({ next: () => ({ done: true }) })
  const iterators = [[].values(), new Map().values(), new Set().values(), ''[Symbol.iterator](), ''.matchAll(/./g)]
  return [...iterators, wrapped, wrapped.drop(0), Iterator.concat()].map(prototypeOf)
}

/** Ends the set-up of a realm: freezes every global's value, to every depth. `globalThis` itself stays open. */
export function lockdown(): void {
  const functionPrototypes = removeEvaluators()
  keepProtoKeyAsData()
  // Read through descriptors, since a lazy global's getter would load it.
  const globals = Object.values(Object.getOwnPropertyDescriptors(globalThis)).map((each): unknown => each.value)
  allowCommonShadowing(globals)
  // `sealRegExp` freezes this prototype later. Once it is closed, `harden` passes it by.
  const regExpMembers = membersOf(Object.preventExtensions(RegExp.prototype))
  harden([...globals, ...regExpMembers, ...functionPrototypes, ...hiddenIntrinsics()])
}
