import { method, op } from '../rows/define.js'
import { refusalComesFirst } from '../rows/rules.js'
import { fields, nonEmpty, optionalText, typed } from '../rows/shapes.js'

export const ENV_EVENTS = {
  'env.get': () =>
    op({
      input: fields({ name: nonEmpty() }),
      pinned: ['name'],
      value: typed<string | undefined>(),
      grant: 'env',
    }),
  'env.set': () =>
    op({
      input: fields({ name: nonEmpty(), value: optionalText() }),
      pinned: ['name'],
      value: typed<{ deny?: string } | void>(),
      settle: refusalComesFirst('deny'),
      grant: 'env',
    }),
}

export const ENV_METHODS = {
  'env.get': () => method({ takes: { name: nonEmpty() }, pack: (variable) => variable }),
  'env.set': () => method({ takes: { name: nonEmpty(), value: optionalText() }, pack: (variable) => variable }),
}
