import { describeChannel, startFakeTelegram } from '@gatehouse/testing';
import telegram from './index.js';

await describeChannel('Telegram', telegram, startFakeTelegram);
