export const RECORDING = {
  title: 'Recording and replay',
  errors: {
    NOT_RECORDED: 'In a replay, a mod asked something to which the recording has no answer.',
    RECORDING_FAILED: 'The file of a recording exists already, or cannot be made.',
    RECORDING_INVALID: 'The file to replay cannot be read, is no recording, or has a newer format.',
  },
  notices: {
    RECORDING_CUT_SHORT: 'The recording ends before its session did. It is replayed as far as it goes.',
    RECORDING_STOPPED: 'The recording could not be written any further. The session goes on.',
  },
}
