// The Worker's entry: one driver, started by the first message.
import { startDriver, type Platform } from './driver.js';
import type { Command, Start } from './messages.js';

const platform: Platform = {
  openWebSocket: (url) => new WebSocket(url),
  fillRandomly: (bytes) => crypto.getRandomValues(bytes),
};

onmessage = ({ data: start }: MessageEvent<Start>) => {
  const send = startDriver(start, platform, (message) => postMessage(message));
  onmessage = ({ data: command }: MessageEvent<Command>) => send(command);
};

// The page hears of an exception, but not of a rejection.
onunhandledrejection = ({ reason }) => {
  throw reason;
};
