import { describeChannel, startFakeTwilio } from '@gatehouse/testing';
import twilio from './index.js';

await describeChannel('Twilio', twilio, startFakeTwilio);
