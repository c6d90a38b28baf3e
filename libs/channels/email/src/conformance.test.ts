import { describeChannel, startFakeEmail } from '@gatehouse/testing';
import email from './index.js';

await describeChannel('Email', email, startFakeEmail);
