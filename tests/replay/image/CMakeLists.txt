vkscope_test(image_test SOURCES likeness_test.cpp picture_test.cpp texels_test.cpp LINK replay_image replay_api PNG::PNG)
