import { describeChannel, startFakeSignal } from '@gatehouse/testing';
import signal from './index.js';

await describeChannel('Signal', signal, startFakeSignal);
