/* Follows you from above, looking ahead and pulling back as you go faster. The ground is not
 * foreshortened, so a range is a circle; height is shown as a lift up the screen. */
#ifndef CLIENT_PLAY_CAMERA_H
#define CLIENT_PLAY_CAMERA_H

#include "client/nestclient.h"
#include "client/play/canvas.h"

/* How far a stud of height lifts a thing, in studs of ground. */
#define CAMERA_LIFT 0.45

struct game;

struct camera {
    double zoom;                    /* points to a stud; 0 before the first frame */
    struct spot origin;             /* where x = 0, z = 0 is drawn */
    struct nest_point centre, lead; /* `lead` is how far ahead of you it looks */
    struct nest_point you_were;
    double speed; /* yours, smoothed */
};

void camera_follow(struct game *game);

struct spot camera_spot(const struct camera *camera, struct nest_point point, double height);
struct area camera_area(const struct camera *camera, struct nest_box box);

/* The ground that is in sight, and `margin` studs round it. */
struct nest_box camera_sight(const struct game *game, double margin);
bool camera_sees(const struct game *game, struct nest_point point, double margin);

#endif
