import type { Register } from 'claude-code'

export const register: Register = (on) => {
  on('session.start', async ($, e, next) => {
    await $.command.register({ name: 'note', description: 'Keep a note, or list them', argumentHint: '[text]' })
    return next(e)
  })

  on('command.run', { command: 'note' }, async ($, e) => {
    const stored = await $.store.get('notes')
    const notes: string[] = Array.isArray(stored) ? stored : []
    const note = e.args.trim()
    if (note === '') return { text: notes.join('\n') || 'No notes yet.' }
    await $.store.set('notes', [...notes, note])
    return { text: `Noted: ${note}` }
  })
}
