import { describeChannel, startFakeSlack } from '@gatehouse/testing';
import slack from './index.js';

await describeChannel('Slack', slack, startFakeSlack);
