export const DRAWING = {
  title: 'Drawing',
  errors: {
    ALREADY_MOUNTED: 'That site, or a drawing of that name, is mounted already.',
    CALLBACK_FAILED: "An element's callback threw or ran past `limits.hookMs`. The drawing goes on.",
    DRAWING_UNMOUNTED: 'The drawing is not mounted.',
    ELEMENT_AMBIGUOUS: 'More than one element has the key.',
    ELEMENT_NOT_DRAWN: 'No element has the key.',
    PAINT_OPTIONS_INVALID: 'The columns or rows to paint in are no number, or are negative.',
  },
  notices: {},
}
