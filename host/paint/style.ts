export type Theme = 'dark' | 'light'

/** The SGR parameters that set it as the foreground, such as `38;2;255;0;0`. Never a mod's own text. */
export type Color = string

export interface Style {
  color?: Color | undefined
  background?: Color | undefined
  bold?: boolean
  faint?: boolean
  italic?: boolean
  underline?: boolean
  inverse?: boolean
  strikethrough?: boolean
}

export const PLAIN: Style = {}

/** As `dark light`, or one value for both themes. */
const NAMED_COLORS = new Map(
  Object.entries({
    text: 'ffffff 000000',
    inverseText: '000000 ffffff',
    inactive: 'a8a8a8 5f5f5f',
    subtle: '505050 afafaf',
    suggestion: 'b1b9f9 4c4cee',
    permission: 'b1b9f9 4c4cee',
    remember: 'b1b9f9 0000ff',
    success: '4eba65 197a3b',
    error: 'ff6b80 ab003f',
    warning: 'ffc107 804c00',
    merged: 'af87ff 8700ff',
    autoAccept: 'af87ff 8700ff',
    claude: 'd77757 b24c33',
    planMode: '48968c 004c4c',
    promptBorder: '888888 8a8a8a',
    bashBorder: 'fd5db1 d90080',
    ide: '4c8ad1 194cb4',
    userMessageBackground: '323232 f0f0f0',
    diffAdded: '184c19 69db7c',
    diffRemoved: '7a2936 ffa8b4',
    diffAddedDimmed: '47584a c7e1cb',
    diffRemovedDimmed: '69484d fdd2d8',
    diffAddedWord: '147d19 2f9d44',
    diffRemovedWord: 'a53c4b d1454b',
    background: '00cccc 004c80',
    black: '000000',
    red: 'e5484d',
    green: '46a758',
    yellow: 'f5d90a',
    blue: '3e63dd',
    magenta: 'd6409f',
    cyan: '05a2c2',
    white: 'ffffff',
    gray: '8b8d98',
    grey: '8b8d98',
    blackBright: '6e6e6e',
    redBright: 'ff6369',
    greenBright: '5bd07f',
    yellowBright: 'ffe629',
    blueBright: '5b8def',
    magentaBright: 'ee6ac2',
    cyanBright: '3ec2e0',
    whiteBright: 'ffffff',
  }),
)

export function rgb(value: number): Color {
  return `38;2;${(value >> 16) & 255};${(value >> 8) & 255};${value & 255}`
}

/** One of two hex colours, given as `dark light`. */
export function themed(pair: string, theme: Theme): Color {
  return rgb(parseInt(theme === 'dark' ? pair.slice(0, 6) : pair.slice(-6), 16))
}

/** What a mod's colour prop means. An unknown name is no colour. */
export function colorOf(name: unknown, theme: Theme): Color | undefined {
  if (typeof name !== 'string') return undefined
  const pair = NAMED_COLORS.get(name)
  if (pair) return themed(pair, theme)
  if (/^#[\da-f]{3}$/i.test(name)) return rgb(parseInt(name.slice(1).replace(/./g, '$&$&'), 16))
  if (/^#[\da-f]{6}([\da-f]{2})?$/i.test(name)) return rgb(parseInt(name.slice(1, 7), 16))
  const channels = /^rgb\( *(\d+) *, *(\d+) *, *(\d+) *\)$/.exec(name) ?? /^ansi256\( *(\d+) *\)$/.exec(name)
  const bytes = channels?.slice(1).map((digits) => Math.min(Number(digits), 255))
  return bytes && `38;${bytes.length === 1 ? 5 : 2};${bytes.join(';')}`
}

export const grey = (theme: Theme): Style => ({ color: colorOf('inactive', theme) })
export const accent = (theme: Theme): Style => ({ color: colorOf('suggestion', theme) })

/** The SGR parameters of a style, each after a semicolon. `beneath` shows where it has no background. */
export function sgrOf(style: Style, beneath: Color | undefined): string {
  const background = style.background ?? beneath
  return (
    (style.bold ? ';1' : '') +
    (style.faint ? ';2' : '') +
    (style.italic ? ';3' : '') +
    (style.underline ? ';4' : '') +
    (style.inverse ? ';7' : '') +
    (style.strikethrough ? ';9' : '') +
    (style.color ? `;${style.color}` : '') +
    (background ? `;4${background.slice(1)}` : '')
  )
}
