using System;
using static Nestd.Native;

namespace Nestd
{
    // What the player can do.
    unsafe partial class NestClient
    {
        nest_input input;

        /// <summary>
        /// Walks that way from the next Update until told otherwise; (0, 0) stops. You stand while
        /// taking an egg, and move off on the tick that the hold ends.
        /// </summary>
        /// <param name="x">With <paramref name="z"/>, a direction of any length.</param>
        /// <param name="z">The ground is the XZ plane.</param>
        /// <param name="throttle">The share of your walk speed, 0 to 1.</param>
        public void Move(double x, double z, double throttle = 1)
        {
            lock (socket)
            {
                CheckOpen();
                input.move_x = x;
                input.move_z = z;
                input.throttle = throttle;
            }
        }

        /// <summary>Where the camera points. With all zero you look the way you face.</summary>
        public void Look(double x, double y, double z)
        {
            lock (socket)
            {
                CheckOpen();
                input.look_x = x;
                input.look_y = y;
                input.look_z = z;
            }
        }

        /// <summary>Holds the view's Prompt until it is taken or refused.</summary>
        /// <returns>The Id that ActionAnswered will carry, or 0 if nothing is sent.</returns>
        public uint TakeEgg(Egg egg) => Act(ActionKind.TakeEgg, egg.Id);

        /// <summary>Uses a tool, or lets go, with the next input.</summary>
        /// <returns>The Id that ActionAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Act(ActionKind action)
        {
            if (action == ActionKind.TakeEgg)
                throw new ArgumentException("That needs an egg; call TakeEgg.", nameof(action));
            if (action == ActionKind.ModTool)
                throw new ArgumentException("That needs an id; call UseTool.", nameof(action));
            return Act(action, 0);
        }

        /// <summary>Uses one of the mods' Tools, by its Id, with the next input.</summary>
        /// <returns>The Id that ActionAnswered will carry, or 0 if nothing is sent.</returns>
        public uint UseTool(string id)
        {
            lock (socket)
                fixed (byte* text = copier.Texts.EncodeUntilNext(id, nameof(id)))
                    return nest_client_use_tool(OpenClient, text);
        }

        /// <summary>
        /// Buys one of the mods' ShopItems, by its Id, unless another purchase is unanswered. No
        /// lost link makes you pay twice.
        /// </summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Buy(string id)
        {
            lock (socket)
                fixed (byte* text = copier.Texts.EncodeUntilNext(id, nameof(id)))
                    return nest_client_buy(OpenClient, text);
        }

        /// <summary>
        /// Sends a JSON object of up to 512 bytes to the mod that takes messages with that id. A
        /// refusal comes as ModMessageReceived.
        /// </summary>
        /// <returns>False if you are not playing, or the id or the text is unfit.</returns>
        public bool SendToMod(string id, string json)
        {
            lock (socket)
                fixed (byte* name = copier.Texts.EncodeUntilNext(id, nameof(id)),
                             text = TextCache.Encode(json, nameof(json)))
                    return nest_client_send_to_mod(OpenClient, name, text);
        }

        /// <summary>Puts an item into a slot of your base. An egg starts to grow.</summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Place(Item item, uint slot) => Order(OrderKind.Place, item.Id, slot);

        /// <summary>Moves a pet from its slot to the inventory.</summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Stow(Item item) => Order(OrderKind.Stow, item.Id, 0);

        /// <summary>Hatches an egg that has grown in a slot.</summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Hatch(Item item) => Order(OrderKind.Hatch, item.Id, 0);

        /// <summary>Sells an item for its Price.</summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Sell(Item item) => Order(OrderKind.Sell, item.Id, 0);

        /// <summary>Raises the treadmill to its next level.</summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Upgrade() => Order(OrderKind.Upgrade, "", profile.Progress.TreadmillLevel + 1);

        /// <summary>Buys one more slot, for the profile's SlotPrice.</summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint BuySlot() => Order(OrderKind.BuySlot, "", profile.SlotsBought + 1);

        /// <summary>You hear nothing more from that PlayerBase.Player, on any visit.</summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Block(ulong player)
        {
            lock (socket)
                return nest_client_block(OpenClient, player, 1);
        }

        /// <summary>You hear that player again.</summary>
        /// <returns>The Id that OrderAnswered will carry, or 0 if nothing is sent.</returns>
        public uint Unblock(ulong player)
        {
            lock (socket)
                return nest_client_block(OpenClient, player, 0);
        }

        /// <summary>
        /// Sends one of the map's Phrases, by its Id. ChatReceived follows, with what the room
        /// hears or with a refusal, unless you flood.
        /// </summary>
        /// <returns>False if you are not playing, or there is no such phrase.</returns>
        public bool SayPhrase(string id)
        {
            lock (socket)
            {
                CheckOpen();
                for (uint i = 0; i < Map?.Phrases.Count; i++)
                    if (Map.Phrases[i].Id == id)
                        return nest_client_say_phrase(client, i);
                return false;
            }
        }

        /// <summary>The same, for one line of up to the rules' ChatMaxCharacters.</summary>
        /// <returns>False if you are not playing, or the text is empty or unfit.</returns>
        public bool Say(string text)
        {
            lock (socket)
                fixed (byte* line = copier.Texts.EncodeUntilNext(text, nameof(text)))
                    return nest_client_say(OpenClient, line);
        }

        /// <summary>LeaderboardReceived follows, at most once a second.</summary>
        /// <returns>False if you are not playing.</returns>
        public bool RequestLeaderboard()
        {
            lock (socket)
                return nest_client_request_leaderboard(OpenClient);
        }

        /// <summary>Replaces the token. In a fleet, do so before each one expires.</summary>
        /// <exception cref="NestException">You are a guest, or the token is unfit.</exception>
        public void RenewToken(string token)
        {
            lock (socket)
                fixed (byte* text = TextCache.Encode(token, nameof(token)))
                    Library.Check(nest_client_renew_token(OpenClient, text));
        }

        uint Act(ActionKind action, uint egg)
        {
            lock (socket)
                return nest_client_act(OpenClient, action, egg);
        }

        uint Order(OrderKind order, string item, uint number)
        {
            lock (socket)
                fixed (byte* id = copier.Texts.EncodeUntilNext(item, nameof(item)))
                    return nest_client_order(OpenClient, order, id, number);
        }
    }
}
