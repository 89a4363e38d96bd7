import type { TuiApi } from './api.js'
import { type DialogNews, eventOf, newsOf } from './dialog-wire.js'

/** The plugin of opencode's terminal interface. It puts the mods' questions, which a plugin of the server cannot. */
export function showDialogs({ client, event, ui }: TuiApi): void {
  let shown: string | undefined
  const tell = (news: DialogNews): void => void client.tui.publish({ body: eventOf(news) }).catch(() => {})

  function open({ id, title, options }: Extract<DialogNews, { kind: 'open' }>): void {
    let answer: string | undefined
    function choose(chosen: string): void {
      answer = chosen
      ui.dialog.clear()
    }
    function onClose(): void {
      if (shown === id) shown = undefined
      tell({ id, kind: 'closed', answer })
    }
    const choices = options?.map((value) => ({ title: value, value }))
    const render = (): unknown =>
      choices
        ? ui.DialogSelect({ title, options: choices, onSelect: ({ value }) => choose(value) })
        : ui.DialogPrompt({ title, onConfirm: choose })
    ui.dialog.replace(render, onClose)
    ui.dialog.setSize('large')
    shown = id
    tell({ id, kind: 'shown' })
  }

  event.on('tui.command.execute', ({ properties }) => {
    const news = newsOf(properties.command)
    if (news?.kind === 'open') open(news)
    // Another terminal on the same server may have answered.
    else if (news && news.kind !== 'shown' && news.id === shown) ui.dialog.clear()
  })
}
