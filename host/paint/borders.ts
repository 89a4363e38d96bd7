/** The top row, the two sides, and the bottom row. */
const BORDERS = new Map<unknown, string>([
  ['single', '┌─┐││└─┘'],
  ['double', '╔═╗║║╚═╝'],
  ['round', '╭─╮││╰─╯'],
  ['bold', '┏━┓┃┃┗━┛'],
  ['singleDouble', '╓─╖║║╙─╜'],
  ['doubleSingle', '╒═╕││╘═╛'],
  ['classic', '+-+||+-+'],
  ['arrow', '↘↓↙→←↗↑↖'],
  ['dashed', ' ╌ ╎╎ ╌ '],
  ['quote', '   ▎    '],
])

export const borderOf = (style: unknown): string | undefined => BORDERS.get(style)
