/** Sound effects, made of oscillators. */
import { local } from './storage.js';

/** A sound is a run of notes, each of which slides by `bend`. */
interface Sound {
  wave: OscillatorType;
  hertz: number[];
  noteSeconds: number;
  bend?: number;
  volume?: number;
}

const SOUNDS = {
  take: { wave: 'sine', hertz: [440, 660], noteSeconds: 0.08, bend: 1.3 },
  drop: { wave: 'sine', hertz: [330], noteSeconds: 0.15, bend: 0.5 },
  deliver: { wave: 'triangle', hertz: [523, 659, 784, 1047], noteSeconds: 0.09 },
  alarm: { wave: 'sawtooth', hertz: [233, 311, 233, 311], noteSeconds: 0.12, volume: 0.4 },
  heartbeat: { wave: 'sine', hertz: [110, 90], noteSeconds: 0.12, bend: 0.6 },
  caught: { wave: 'sawtooth', hertz: [294, 247, 165], noteSeconds: 0.16, bend: 0.85, volume: 0.5 },
  swing: { wave: 'triangle', hertz: [700], noteSeconds: 0.1, bend: 0.25, volume: 0.5 },
  hit: { wave: 'square', hertz: [180], noteSeconds: 0.12, bend: 0.4, volume: 0.5 },
  trap: { wave: 'square', hertz: [900, 600], noteSeconds: 0.04, volume: 0.3 },
  place: { wave: 'sine', hertz: [392, 523], noteSeconds: 0.07 },
  hatch: { wave: 'triangle', hertz: [784, 988, 784, 1175, 1568], noteSeconds: 0.08 },
  coins: { wave: 'square', hertz: [988, 1319], noteSeconds: 0.09, volume: 0.3 },
  refusal: { wave: 'triangle', hertz: [196, 165], noteSeconds: 0.09 },
  chime: { wave: 'sine', hertz: [880], noteSeconds: 0.25 },
} satisfies Record<string, Sound>;

export type SoundName = keyof typeof SOUNDS;

const FULL_GAIN = 0.22;

export class Speaker {
  private context: AudioContext | undefined;
  private muted = local.get('muted') !== null;

  /** A browser lets a page make sound only once the player has touched something. */
  constructor() {
    for (const gesture of ['keydown', 'pointerup', 'touchend', 'gamepadconnected'])
      addEventListener(gesture, () => void (this.context ??= new AudioContext()).resume());
  }

  get isMuted(): boolean {
    return this.muted;
  }

  toggle(): void {
    this.muted = !this.muted;
    local.set('muted', this.muted ? 'yes' : null);
    this.play('chime');
  }

  play(name: SoundName): void {
    const { context } = this;
    if (this.muted || document.hidden || context?.state !== 'running') return;
    const { wave, hertz, noteSeconds, bend = 1, volume = 1 }: Sound = SOUNDS[name];
    hertz.forEach((frequency, note) => {
      const start = context.currentTime + note * noteSeconds;
      const end = start + noteSeconds * 1.6;
      const oscillator = new OscillatorNode(context, { type: wave, frequency });
      const envelope = new GainNode(context, { gain: 0 });
      oscillator.frequency.setValueAtTime(frequency, start);
      oscillator.frequency.exponentialRampToValueAtTime(frequency * bend, end);
      envelope.gain.setValueAtTime(0, start);
      envelope.gain.linearRampToValueAtTime(FULL_GAIN * volume, start + 0.01);
      envelope.gain.exponentialRampToValueAtTime(0.001, end);
      oscillator.connect(envelope).connect(context.destination);
      oscillator.start(start);
      oscillator.stop(end);
    });
  }
}
