export { paint, type PaintOptions } from './paint.js'
export { createTerminalView, type TerminalView, type TerminalViewOptions } from './terminal-view.js'
