import { safeText } from '../../../runtime/base/text.js'
import type { Handlers } from '../../session/options.js'
import type { PiModules, PiUi } from './api.js'
import type { Widget } from './widget.js'

/** The calls on `$` that reach pi's editor, the panes' focus and the clipboard. pi does not tell where the cursor is. */
export function terminalHandlers(ui: PiUi, agent: PiModules['agent'], widget: Widget): Handlers {
  return {
    'prompt.read'() {
      const text = ui.getEditorText()
      return { text, cursor: text.length }
    },
    'prompt.fill'({ text, mode }) {
      if (!widget.isEditorInFront) return { isFilled: false, refusal: 'dialog' }
      if (mode === 'insert') ui.pasteToEditor(safeText(text))
      else ui.setEditorText((mode === 'append' ? ui.getEditorText() : '') + safeText(text))
      widget.repaint()
      return { isFilled: true }
    },
    'ui.focus': ({ requestId, element }, { origin }) => widget.focusControl(origin.plugin, requestId, element),
    'ui.copy': ({ text }) =>
      agent.copyToClipboard(text).then(
        () => ({ isCopied: true }),
        () => ({ isCopied: false, reason: 'no-clipboard' }),
      ),
  }
}
