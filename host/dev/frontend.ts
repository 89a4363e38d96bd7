import type { Remark } from '../conversation/types.js'
import type { ScreenView } from '../conversation/screen-view.js'
import type { Span, Terminal } from '../terminal/terminal.js'
import type { Completion } from './completion.js'
import type { Inbox } from './inbox.js'

/** What a frontend needs of the session. */
export interface FrontendUser {
  inbox: Inbox
  view(): ScreenView | undefined
  /** A line on where the session stands. */
  hint(): Span
  complete(line: string): Completion[]
  /** Ctrl+C, with nothing typed and nothing asked. */
  interrupt(): void
  quit(): void
}

/** Where the author sits: at a terminal, or at the other end of a pipe. */
export interface Frontend {
  /** Whether a person is there, who sees the band and the panes change. */
  readonly isLive: boolean
  readonly out: Terminal
  /** The room for the band and a pane. */
  readonly size: { columns: number; rows: number }
  /** A plugin's status line. Without one, all are cleared. */
  setStatus(status?: Remark): void
  /** The view or the hint may have changed. */
  onChange(): void
  /** A line or a load is over, and the view is up to date. */
  onSettled(): void
  /** Stops reading, and leaves the terminal as it was. `out` goes on working. */
  close(): void
}
